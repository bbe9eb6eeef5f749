#pragma once

// What a file has beside its content, and must keep when a patch replaces it. Errors are std::system_error.

#include <sys/stat.h>

#include <map>
#include <string>

namespace toolcell::patch {

struct Metadata {
  struct stat status{};
  /// The extended attributes, one of which is the ACL.
  std::map<std::string, std::string> attributes{};
  /// Those that chattr(1) sets.
  int flags = 0;
};

Metadata read_metadata(int fd);

/// Gives a new file all of `metadata` that this process may. Returns false if that would lose an attribute or change
/// who has access; the new file's group then gets no more rights than other users.
bool copy_metadata(const Metadata& metadata, int fd);

/// Whether an error means that this process, or this file system, may not do a thing at all.
bool is_refusal(int error);

}  // namespace toolcell::patch
