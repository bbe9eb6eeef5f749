#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/concat.hpp"
#include "base/descriptor.hpp"

namespace toolcell {

std::string read_all(int fd, const std::string& name, std::size_t max_bytes) {
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (const auto count = check(TEMP_FAILURE_RETRY(::read(fd, chunk.data(), chunk.size())), name.c_str())) {
    bytes.append(chunk.data(), static_cast<std::size_t>(count));
    if (bytes.size() > max_bytes) {
      throw std::system_error(make_error_code(std::errc::file_too_large),
                              concat(name, " is over the limit of ", max_bytes, " bytes"));
    }
  }
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  const Descriptor file(check(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path.c_str()));
  return read_all(file.get(), path, max_bytes);
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = check(TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size())), "write");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace toolcell
