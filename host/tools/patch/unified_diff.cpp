#include <algorithm>
#include <span>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "patch/lines.hpp"

namespace toolcell {
namespace {

using patch::Lines;

constexpr std::size_t context_lines = 3;

/// Lines `[old_first, old_last)` become `[new_first, new_last)`.
struct Difference {
  std::size_t old_first, old_last, new_first, new_last;
};

/// The edits say which lines correspond, but each such pair is still compared: a line that no hunk touched can gain a
/// newline or a byte order mark.
std::vector<Difference> differences(const Lines& before, const Lines& after, std::span<const LineEdit> edits) {
  std::vector<Difference> found;
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  const auto differ = [&](std::size_t removed, std::size_t added) {
    removed = std::min(removed, before.size() - old_line);
    added = std::min(added, after.size() - new_line);
    if (removed + added == 0) return;
    if (found.empty() || found.back().old_last != old_line) found.push_back({old_line, old_line, new_line, new_line});
    found.back().old_last = old_line += removed;
    found.back().new_last = new_line += added;
  };
  const auto compare_until = [&](std::size_t line) {
    while (old_line < std::min(line, before.size()) && new_line < after.size()) {
      if (before.raw(old_line) == after.raw(new_line)) {
        ++old_line;
        ++new_line;
      } else {
        differ(1, 1);
      }
    }
  };
  for (const LineEdit& edit : edits) {
    compare_until(edit.line);
    differ(edit.removed, edit.added);
  }
  compare_until(before.size());
  differ(before.size(), after.size());
  return found;
}

std::string line_range(std::size_t first, std::size_t last) {
  return concat(first == last ? first : first + 1, ',', last - first);
}

void print_lines(std::string& out, char prefix, const Lines& lines, std::size_t first, std::size_t last) {
  for (auto line = first; line < last; ++line) {
    (out += prefix) += lines.raw(line);
    if (!out.ends_with('\n')) out += "\n\\ No newline at end of file\n";
  }
}

void print_hunk(std::string& out, const Lines& before, const Lines& after, std::span<const Difference> group) {
  const auto above = std::min(context_lines, group.front().old_first);
  const auto below = std::min(context_lines, before.size() - group.back().old_last);
  auto line = group.front().old_first - above;
  out += concat("@@ -", line_range(line, group.back().old_last + below), " +",
                line_range(group.front().new_first - above, group.back().new_last + below), " @@\n");
  for (const Difference& difference : group) {
    print_lines(out, ' ', before, line, difference.old_first);
    print_lines(out, '-', before, difference.old_first, difference.old_last);
    print_lines(out, '+', after, difference.new_first, difference.new_last);
    line = difference.old_last;
  }
  print_lines(out, ' ', before, line, line + below);
}

struct Side {
  /// Empty if there is no file.
  std::string_view path{};
  std::string_view text{};
};

std::string label(std::string_view prefix, std::string_view path) {
  if (path.empty()) return "/dev/null";
  // Readers of diffs take a name to end at its first space, unless a tab follows it.
  return concat(path.starts_with('/') ? "" : prefix, path, path.find(' ') == std::string_view::npos ? "" : "\t");
}

void print_file(std::string& out, Side from, Side to, std::span<const LineEdit> edits = {}) {
  const Lines before(from.text);
  const Lines after(to.text);
  const auto found = differences(before, after, edits);
  if (found.empty() && from.path == to.path) return;
  out += concat("--- ", label("a/", from.path), "\n+++ ", label("b/", to.path), '\n');
  const auto are_apart = [](auto a, auto b) { return b.old_first - a.old_last > 2 * context_lines; };
  for (auto first = found.begin(); first != found.end();) {
    auto last = std::adjacent_find(first, found.end(), are_apart);
    if (last != found.end()) ++last;
    print_hunk(out, before, after, {first, last});
    first = last;
  }
}

}  // namespace

std::string unified_diff(const PatchPlan& plan) {
  std::string out;
  for (const FileChange& change : plan.changes) {
    if (change.overwritten) print_file(out, {change.move_to, *change.overwritten}, {});
    const Side from = change.before ? Side{change.path, *change.before} : Side{};
    const Side to{change.move_to.empty() ? change.path : change.move_to, change.after};
    print_file(out, from, change.action == FileAction::remove ? Side{} : to, change.edits);
  }
  return out;
}

}  // namespace toolcell
