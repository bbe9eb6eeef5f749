#include "policy/glob.hpp"

#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/concat.hpp"
#include "base/script_name.hpp"

namespace toolcell::policy {
namespace {

/// Matches a sequence against a pattern in which `star` stands for any run of elements. Only the latest star ever
/// needs to take more, so there is no exponential search.
bool wildcard_match(const auto& pattern, const auto& subject, const auto& star, auto element_matches) {
  std::size_t next = 0;
  std::size_t after_star = 0;
  std::size_t star_end = 0;
  for (std::size_t at = 0; at < subject.size();) {
    if (next < pattern.size() && pattern[next] == star) {
      after_star = ++next;
      star_end = at;
    } else if (next < pattern.size() && element_matches(pattern[next], subject[at])) {
      ++next;
      ++at;
    } else if (after_star > 0) {
      next = after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  while (next < pattern.size() && pattern[next] == star) ++next;
  return next == pattern.size();
}

std::vector<std::string> names_in(const std::filesystem::path& path) {
  std::vector<std::string> names;
  for (const auto& name : path.relative_path()) {
    if (!name.empty()) names.push_back(name.native());
  }
  return names;
}

}  // namespace

bool name_matches(std::string_view pattern, std::string_view name) {
  return wildcard_match(pattern, name, '*', [](char wanted, char found) { return wanted == '?' || wanted == found; });
}

bool tool_matches(std::string_view pattern, std::string_view tool) {
  std::string spelled;
  while (!pattern.empty()) {
    const auto piece = pattern.substr(0, pattern.find('*'));
    if (piece.empty()) {
      spelled += '*';
    } else {
      // A digit is replaced only at the start of a name.
      spelled += spelled.empty() ? script_name(piece) : script_name(concat('_', piece)).substr(1);
    }
    pattern.remove_prefix(piece.empty() ? 1 : piece.size());
  }
  return name_matches(spelled, tool);
}

bool path_matches(std::string_view pattern, const std::filesystem::path& path) {
  auto wanted = names_in(std::filesystem::path(pattern).lexically_normal());
  const bool is_absolute = pattern.starts_with('/');
  if (wanted == std::vector<std::string>{"."}) return !is_outside(path);
  if (wanted.size() == 1 && !is_absolute && !pattern.starts_with("./")) wanted.insert(wanted.begin(), "**");
  wanted.emplace_back("**");
  const bool at_any_depth = !is_absolute && wanted.front() == "**";
  return (at_any_depth || is_absolute == path.is_absolute()) &&
         wildcard_match(wanted, names_in(path), "**", name_matches);
}

std::vector<std::string> patterns_within(std::string_view pattern, const std::filesystem::path& folder) {
  auto wanted = names_in(std::filesystem::path(pattern).lexically_normal());
  while (!wanted.empty() && wanted.back() == "**") wanted.pop_back();
  // How much of the pattern the folder's names can have used up.
  std::set<std::size_t> positions{0};
  for (const std::string& name : names_in(folder)) {
    for (std::size_t at : std::exchange(positions, {})) {
      for (; at < wanted.size() && wanted[at] == "**"; ++at) positions.insert(at);
      if (at < wanted.size() && name_matches(wanted[at], name)) positions.insert(at + 1);
    }
  }
  std::vector<std::string> patterns;
  for (std::size_t at : positions) {
    std::string& rest = patterns.emplace_back(".");
    for (; at < wanted.size(); ++at) rest += concat('/', wanted[at]);
  }
  return patterns;
}

bool is_outside(const std::filesystem::path& path) {
  return path.is_absolute() || (!path.empty() && *path.begin() == "..");
}

}  // namespace toolcell::policy
