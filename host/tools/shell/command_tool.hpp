#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include <toolcell/tool.hpp>

namespace toolcell::shell {

struct ToolProgram {
  /// The program, which is looked for on PATH unless it has a slash in it, and its arguments.
  std::vector<std::string> command{};
  /// Where it runs.
  std::filesystem::path folder = ".";
  /// A program that prints more is killed, and the call fails.
  std::size_t max_output_bytes = 64U << 20U;
  /// Where toolcell-spawn is, as find_helper_program takes it.
  std::filesystem::path helper_dir{};
};

/// Makes a tool that runs a program for each call, with the harness's variables and without a shell or sandbox. The
/// program reads the arguments as one line of JSON. What it prints is the result: JSON if the spec has an
/// `output_schema`, else a string. Any exit code but 0 fails the call with its standard error. It and its descendants
/// are killed when the call ends or is cancelled. While the tool exists, the program's files are trusted files.
///
/// Each call must be run on a strand. Throws std::invalid_argument if there is no program.
Tool command_tool(ToolSpec spec, ToolProgram program);

}  // namespace toolcell::shell
