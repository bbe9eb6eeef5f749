#include "support/scratch_folder.hpp"

#include <fstream>
#include <limits>

#include "base/file.hpp"
#include "base/random.hpp"

namespace toolcell::testing {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder(const fs::path& parent) : path_(fs::canonical(parent) / ("toolcell-" + random_hex(12))) {
  fs::create_directory(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::write(const fs::path& name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string ScratchFolder::read(const fs::path& name) const {
  return read_file(path_ / name, std::numeric_limits<std::size_t>::max());
}

}  // namespace toolcell::testing
