#include "containers/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/random.hpp"

namespace toolcell::containers {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_listed_entries = 100'000;
constexpr int max_listed_depth = 64;

/// Runs `work` on the path from /mnt/data, and turns whatever goes wrong into one kind of error.
auto attempt(std::string_view verb, const fs::path& path, auto work) {
  try {
    const fs::path relative = (data_folder / path).lexically_normal().lexically_relative(data_folder);
    if (*relative.begin() == "..") throw std::runtime_error(concat("it is outside ", data_folder));
    if (path.native().find('\0') != std::string::npos) throw std::runtime_error("it has a NUL character");
    return work(relative);
  } catch (const std::runtime_error& error) {
    throw ToolError(concat("cannot ", verb, ' ', path.c_str(), ": ", error.what()), container_error::file);
  }
}

/// O_NONBLOCK, because opening a named pipe would wait for a writer.
Descriptor open_in(const Descriptor& folder, const fs::path& name, int flags) {
  Descriptor opened(::openat(folder.get(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644));
  if (opened) return opened;
  const int error = errno;
  if (struct stat status{};
      ::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode)) {
    throw std::runtime_error(concat(name.native(), " is a symbolic link"));
  }
  throw std::system_error(error, std::generic_category(), name);
}

enum class Missing { refuse, make };

Descriptor open_folder(const Descriptor& data, const fs::path& relative, Missing missing = Missing::refuse) {
  Descriptor folder = open_in(data, ".", O_PATH);
  for (const fs::path& name : relative) {
    if (name.empty()) continue;
    if (missing == Missing::make && ::mkdirat(folder.get(), name.c_str(), 0755) != 0 && errno != EEXIST) {
      throw_errno(name);
    }
    folder = open_in(folder, name, O_PATH | O_DIRECTORY);
  }
  return folder;
}

fs::path file_name(const fs::path& relative) {
  if (!relative.has_filename() || relative == ".") throw std::runtime_error("it names a folder");
  return relative.filename();
}

class Listing {
 public:
  /// Passes over what has gone, or become something else, or been made unreadable.
  void add_folder(int parent, const char* name, const fs::path& path, int depth) {
    if (depth > max_listed_depth) refuse(max_listed_depth, " levels of folders");
    Descriptor opened(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!opened && (errno == ENOENT || errno == ENOTDIR || errno == EACCES)) return;
    const auto close = [](DIR* stream) { ::closedir(stream); };
    const std::unique_ptr<DIR, decltype(close)> stream(opened ? ::fdopendir(opened.get()) : nullptr, close);
    if (!stream) throw_errno(path);
    const int folder = opened.release();

    while (const dirent* entry = ::readdir(stream.get())) {
      const std::string_view child = entry->d_name;
      if (child == "." || child == "..") continue;
      if (++entries_ > max_listed_entries) refuse(max_listed_entries, " entries");
      struct stat status{};
      if (::fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
      if (S_ISREG(status.st_mode)) files_.push_back({path / child, static_cast<std::uint64_t>(status.st_size)});
      if (S_ISDIR(status.st_mode)) add_folder(folder, entry->d_name, path / child, depth + 1);
    }
  }

  std::vector<ContainerFile> sorted() && {
    std::ranges::sort(files_, {}, &ContainerFile::path);
    return std::move(files_);
  }

 private:
  [[noreturn]] static void refuse(auto limit, const char* unit) {
    throw std::runtime_error(concat("it is over the limit of ", limit, unit, "; list a folder further down"));
  }

  std::vector<ContainerFile> files_;
  std::size_t entries_ = 0;
};

}  // namespace

ContainerFile put_file(const Descriptor& data, const fs::path& path, std::string_view content) {
  return attempt("put", path, [&](const fs::path& relative) {
    const fs::path name = file_name(relative);
    const Descriptor folder = open_folder(data, relative.parent_path(), Missing::make);
    const std::string draft = ".toolcell-" + random_hex(16);
    const Descriptor file = open_in(folder, draft, O_WRONLY | O_CREAT | O_EXCL);
    try {
      write_all(file.get(), content);
      check(::renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()), name.c_str());
    } catch (const std::system_error&) {
      ::unlinkat(folder.get(), draft.c_str(), 0);
      throw;
    }
    return ContainerFile{data_folder / relative, content.size()};
  });
}

std::vector<ContainerFile> list_files(const Descriptor& data, const fs::path& folder) {
  return attempt("list", folder.empty() ? data_folder : folder, [&](const fs::path& relative) {
    Listing listing;
    listing.add_folder(open_folder(data, relative).get(), ".", (data_folder / relative).lexically_normal(), 0);
    return std::move(listing).sorted();
  });
}

std::string fetch_file(const Descriptor& data, const fs::path& path, std::size_t max_bytes) {
  return attempt("fetch", path, [&](const fs::path& relative) {
    const Descriptor file = open_in(open_folder(data, relative.parent_path()), file_name(relative), O_RDONLY);
    struct stat status{};
    check(::fstat(file.get(), &status), "fstat");
    if (!S_ISREG(status.st_mode)) throw std::runtime_error("it is not a regular file");
    if (std::cmp_greater(status.st_size, max_bytes)) {
      throw std::runtime_error(concat("it has ", status.st_size, " bytes, and max_bytes is ", max_bytes));
    }
    return read_all(file.get(), "it", max_bytes);
  });
}

}  // namespace toolcell::containers
