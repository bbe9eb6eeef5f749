#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace toolcell {

/// Reads to the end of a file or pipe. Throws std::system_error, whose text starts with `name`; past `max_bytes`
/// its code is `file_too_large`. A file that is known to be too large is not read at all.
std::string read_all(int fd, const std::string& name, std::size_t max_bytes);

/// Opens `path` and reads it as read_all does.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Writes all of `bytes` to a blocking descriptor. Throws std::system_error.
void write_all(int fd, std::string_view bytes);

}  // namespace toolcell
