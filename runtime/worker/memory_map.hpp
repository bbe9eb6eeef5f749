#pragma once

#include <sys/types.h>

#include <cstddef>

namespace toolcell::worker {

/// V8 marks its pages MADV_DONTFORK, so that a fork would find its heap missing. This undoes that.
void share_memory_with_forks();

/// The private writable memory of this process, which is what RLIMIT_DATA counts.
std::size_t data_segment_bytes();

/// The memory that this process or a child of it really takes, whatever its protection. Throws
/// std::runtime_error if that cannot be found out.
std::size_t used_bytes(pid_t process);

}  // namespace toolcell::worker
