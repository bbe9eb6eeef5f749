#include <algorithm>
#include <optional>
#include <string>

#include <toolcell/patch.hpp>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"

namespace toolcell::fuzz {
namespace {

std::size_t lines_in(std::string_view text) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  return static_cast<std::size_t>(std::ranges::count(text, line_end)) +
         (text.empty() || text.ends_with(line_end) ? 0 : 1);
}

void try_patch(const Patch& patch, const std::string& content) {
  const auto read = [&](const std::filesystem::path& path) {
    return path.native().starts_with("new") ? std::nullopt : std::optional(content);
  };
  PatchPlan plan;
  if (!accepts<ToolError>([&] { plan = plan_patch(patch, read); })) return;
  unified_diff(plan);
  for (const FileChange& change : plan.changes) {
    std::size_t next_line = 0;
    for (const LineEdit& edit : change.edits) {
      require(edit.line >= next_line, "edits are in order, and do not overlap");
      next_line = edit.line + edit.removed;
    }
    require(next_line <= lines_in(content), "edits stay within the file");
  }
}

}  // namespace

/// The input is what every file holds, then a line `=====`, then the patch.
void patches(std::string_view input) {
  constexpr std::string_view rule = "=====\n";
  const std::size_t end = input.find(rule);
  if (end == std::string_view::npos) return;
  const std::string content(input.substr(0, end));
  const std::string_view text = input.substr(end + rule.size());
  try_patch(text, content);
  try_patch(PatchOperation{FileAction::update, "old.txt", text}, content);
  try_patch(PatchOperation{FileAction::create, "new.txt", text}, content);
}

}  // namespace toolcell::fuzz
