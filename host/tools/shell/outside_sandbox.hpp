#pragma once

// A command that has permission to leave the sandbox must not run code that a sandboxed command has left for it.

#include "process/access.hpp"
#include "process/variables.hpp"

namespace toolcell::shell {

/// `variables` without the places to load code from that commands can write, such as folders on PATH. Of
/// `login_path`, the PATH that the profile set inside the sandbox, it takes the folders that they cannot.
process::Variables variables_outside_sandbox(process::Variables variables, const std::string& login_path,
                                             const process::Access& access);

}  // namespace toolcell::shell
