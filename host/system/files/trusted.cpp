#include "files/trusted.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include <toolcell/trusted_files.hpp>

#include "base/concat.hpp"
#include "files/paths.hpp"

namespace toolcell {
namespace files {
namespace {

namespace fs = std::filesystem;

/// A command can set a file's other times back, but not the time of its last change.
std::string state_of_file(const fs::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return "";
  return concat(status.st_dev, ' ', status.st_ino, ' ', status.st_size, ' ', status.st_ctim.tv_sec, ' ',
                status.st_ctim.tv_nsec, '\n');
}

std::string state_of(const fs::path& path) {
  std::string state = existing_path(path).native() + state_of_file(path);
  for (const std::string& name : names_in(path)) state += state_of_file(path / name);
  return state;
}

struct TrustedList {
  std::mutex mutex;
  std::map<fs::path, std::weak_ptr<TrustedFile>> by_path;
  /// Those of trust_file, which nobody else holds.
  std::set<std::shared_ptr<TrustedFile>> kept;
};

/// Is never destroyed, since a host's threads may outlive main().
TrustedList& trusted_list() {
  static auto* const list = new TrustedList;
  return *list;
}

}  // namespace

void TrustedFile::watch() {
  const std::scoped_lock lock(mutex_);
  if (!state_) state_ = state_of(path_);
}

bool TrustedFile::is_watched() const {
  const std::scoped_lock lock(mutex_);
  return state_.has_value();
}

bool TrustedFile::has_changed() const {
  const std::scoped_lock lock(mutex_);
  return state_ && *state_ != state_of(path_);
}

void TrustedFile::check_unchanged() const {
  if (!has_changed()) return;
  throw std::invalid_argument(concat(path_.native(),
                                     " has changed while sandboxed commands could write it, so it is no longer "
                                     "trusted; check the file, and start the harness again"));
}

std::shared_ptr<TrustedFile> trust(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  TrustedList& list = trusted_list();
  const std::scoped_lock lock(list.mutex);
  if (auto known = list.by_path[whole].lock()) return known;
  auto file = std::make_shared<TrustedFile>(whole);
  list.by_path[whole] = file;
  std::erase_if(list.by_path, [](const auto& entry) { return entry.second.expired(); });
  return file;
}

TrustedFiles trusted_files() {
  TrustedList& list = trusted_list();
  const std::scoped_lock lock(list.mutex);
  // A harness may write a file for each session, and remove it afterwards.
  std::erase_if(list.kept, [](const auto& file) { return !file->is_watched() && !id_of(file->path()); });
  TrustedFiles files;
  for (const auto& [path, weak] : list.by_path) {
    if (auto file = weak.lock()) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace files

void trust_file(const std::filesystem::path& path) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return;
  const auto file = files::trust(path);
  file->check_unchanged();
  files::TrustedList& list = files::trusted_list();
  const std::scoped_lock lock(list.mutex);
  list.kept.insert(file);
}

}  // namespace toolcell
