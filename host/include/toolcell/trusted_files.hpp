#pragma once

// Files that are trusted outside the sandbox, and that scripts therefore must not edit. docs/sandbox.md says more.

#include <filesystem>

namespace toolcell {

/// Makes a file read-only to the commands and patches of every session of this process, from their next call on. Call
/// it before each reading of a file that configures the harness. It ignores whatever is not a regular file.
///
/// Landlock cannot make a file in a writable folder read-only. So this throws std::invalid_argument, naming the file,
/// if the file has changed since a sandboxed command was first able to write it. Any thread may call it.
void trust_file(const std::filesystem::path& path);

}  // namespace toolcell
