#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include <toolcell/catalog.hpp>

#include "catalog/script_tools.hpp"

namespace toolcell::catalog {

struct ExecPrompt {
  ToolSpec exec{};
  /// The tools that PromptOptions::max_prompt_bytes kept out of its description.
  std::unordered_set<const ToolSpec*> over_budget{};
};

/// As exec_spec.
ExecPrompt exec_prompt(SpecList specs, const PromptOptions& options);

/// What to tell the operator if `exec` is very large and has no budget.
std::optional<std::string> prompt_size_warning(const ToolSpec& exec, const PromptOptions& options);

/// Whether a format has tools that take plain text.
inline bool has_freeform_tools(ToolFormat format) {
  return format == ToolFormat::responses || format == ToolFormat::chat;
}

}  // namespace toolcell::catalog
