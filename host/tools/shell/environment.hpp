#pragma once

// Which shell runs a command, and with which variables.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <toolcell/workspace.hpp>

#include "process/variables.hpp"

namespace toolcell::shell {

using process::Variables;

/// `options.program`, or the user's shell if it speaks the POSIX language, or bash, or sh.
std::filesystem::path default_shell(const ShellOptions& options, const Variables& harness);

/// What commands get of `source`: the variables that the options let through, then ours, then those that they set.
Variables command_variables(Variables source, const EnvironmentOptions& options);

/// A login profile's PATH, with the harness's entries put back. Many profiles start afresh, which would lose an active
/// virtual environment or toolchain.
std::string merge_paths(std::string_view harness, std::string_view login);

/// Reads what `toolcell-spawn --print-variables` printed, after whatever a profile did.
std::optional<Variables> parse_printed_variables(std::string_view printed);

}  // namespace toolcell::shell
