#include "schema/reference.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::schema {
namespace {

constexpr auto npos = std::string_view::npos;

/// Whether all of `digits` is a number, which is then put in `number`.
bool read_number(std::string_view digits, std::size_t& number) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end();
}

/// The length of `scheme:`, or 0.
std::size_t scheme_size(std::string_view uri) {
  const auto end = uri.find_first_of(":/?");
  return end != npos && uri[end] == ':' ? end + 1 : 0;
}

std::string resolve_document(std::string_view base, std::string_view uri) {
  if (uri.empty()) return std::string(base);
  if (scheme_size(uri) > 0) return std::string(uri);
  std::size_t path_start = scheme_size(base);
  if (uri.starts_with("//")) return concat(base.substr(0, path_start), uri);
  base = base.substr(0, base.find('?'));
  if (uri.starts_with('?')) return concat(base, uri);
  const bool has_host = base.substr(path_start).starts_with("//");
  if (has_host) path_start = std::min(base.find('/', path_start + 2), base.size());
  const std::filesystem::path path = has_host && path_start == base.size() ? "/" : base.substr(path_start);
  return concat(base.substr(0, path_start), (path.parent_path() / uri).lexically_normal().native());
}

}  // namespace

Reference resolve(std::string_view base, std::string_view uri) {
  const auto hash = uri.find('#');
  return {.document = resolve_document(base, uri.substr(0, hash)),
          .fragment = hash == npos ? "" : percent_decoded(uri.substr(hash + 1))};
}

std::string pointer_to(std::string_view parent, std::string_view key) {
  std::string pointer = concat(parent, '/');
  for (const char character : key) {
    if (character == '~' || character == '/') {
      pointer += character == '~' ? "~0" : "~1";
    } else {
      pointer += character;
    }
  }
  return pointer;
}

const Json* PointerFollower::follow(const Json& root, const std::string& pointer) {
  Json::json_pointer reversed;
  try {
    for (Json::json_pointer rest(pointer); !rest.empty(); rest.pop_back()) reversed.push_back(rest.back());
  } catch (const Json::parse_error&) {
    return nullptr;
  }
  const Json* at = &root;
  for (; at != nullptr && !reversed.empty(); reversed.pop_back()) {
    std::size_t index = 0;
    if (at->is_object()) {
      at = indexes_.try_emplace(at, *at).first->second.find(reversed.back());
    } else {
      at = at->is_array() && read_number(reversed.back(), index) && index < at->size() ? &(*at)[index] : nullptr;
    }
  }
  return at;
}

const Json* PointerFollower::follow_local(const Json& root, std::string_view uri) {
  return uri.starts_with('#') ? follow(root, percent_decoded(uri.substr(1))) : nullptr;
}

}  // namespace toolcell::schema
