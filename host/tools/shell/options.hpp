#pragma once

#include <filesystem>

#include <toolcell/workspace.hpp>

namespace toolcell::shell {

struct Options {
  /// Where commands start.
  std::filesystem::path workspace = ".";
  SandboxOptions sandbox{};
  EnvironmentOptions environment{};
  ShellOptions shell{};
  /// Where toolcell-spawn is, as find_helper_program takes it.
  std::filesystem::path helper_dir{};
};

}  // namespace toolcell::shell
