#include "base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/concat.hpp"
#include "base/descriptor.hpp"

namespace toolcell {

std::string read_all(int fd, const std::string& name, std::size_t max_bytes) {
  const auto refuse_if_over = [&](auto size) {
    if (std::cmp_less_equal(size, max_bytes)) return;
    throw std::system_error(make_error_code(std::errc::file_too_large),
                            concat(name, " is over the limit of ", max_bytes, " bytes"));
  };
  if (struct stat status{}; ::fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
    refuse_if_over(status.st_size - std::max<off_t>(::lseek(fd, 0, SEEK_CUR), 0));

  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (const auto count = check(TEMP_FAILURE_RETRY(::read(fd, chunk.data(), chunk.size())), name.c_str())) {
    bytes.append(chunk.data(), static_cast<std::size_t>(count));
    refuse_if_over(bytes.size());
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
