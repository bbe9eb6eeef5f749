#pragma once

// An allow rule must match exactly; an ask or deny rule matches whatever looks like its command.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/shell_script.hpp"

namespace toolcell::policy {

/// The leading words of a command. Only is_open_ended takes an empty one.
using Prefix = std::span<const std::string>;

enum class Match { no, perhaps, yes };

/// Whether the command is certain to start with exactly these words.
bool starts_with(const Command& command, Prefix prefix);

/// Whether it runs the same program, from any folder, with the prefix's other words somewhere among its arguments.
/// It `perhaps` does if that depends on an expansion.
Match resembles(const Command& command, Prefix prefix);

/// Whether its arguments are themselves a command, as with `env`, `xargs` and `sh -c`.
bool launches_another(const Command& command);

/// Whether a prefix says nothing about what would run, as `python3`, `bash -lc` and `sudo` do not.
bool is_open_ended(Prefix prefix);

/// Everything in `text` that could become a word, at whatever level of quoting.
std::vector<std::string> loose_words(std::string_view text);

/// Whether the prefix's words are among `words`, in order.
bool mentions(std::span<const std::string> words, Prefix prefix);

}  // namespace toolcell::policy
