#pragma once

// A path is first resolved to a real one, which is absolute and has no links, and that is what gets checked. It is
// then opened a folder at a time without following links, so what is opened is what was checked, or nothing.
// Everything here throws std::system_error.

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "patch/metadata.hpp"

namespace toolcell::patch {

/// Opens the folder `name` in `parent`, for use with the *at calls.
Descriptor open_child(const Descriptor& parent, const std::filesystem::path& name);
Descriptor open_folder(const std::filesystem::path& real);

/// The status of `name` itself, or nothing if it does not exist.
std::optional<struct stat> status_in(const Descriptor& folder, const std::filesystem::path& name);

struct StoredFile {
  std::string content{};
  Metadata metadata{};
};

/// Nothing if the file does not exist. Refuses whatever is not a regular file. `room` is what is left of
/// max_patch_total_bytes, and a larger file is refused before it is read.
std::optional<StoredFile> read_stored_file(const std::filesystem::path& real, std::size_t room = SIZE_MAX);

}  // namespace toolcell::patch
