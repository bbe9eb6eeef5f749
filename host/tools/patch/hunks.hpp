#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "patch/parse.hpp"

namespace toolcell::patch {

struct EditedText {
  std::string text{};
  std::vector<LineEdit> edits{};
};

/// Applies `hunks` to `original`, in time linear in both. Throws ToolError, which calls the file `name`.
EditedText apply_hunks(std::string_view original, std::span<const Hunk> hunks, Shape shape, std::string_view name);

}  // namespace toolcell::patch
