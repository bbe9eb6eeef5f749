#pragma once

#include <linux/filter.h>

#include <cstddef>
#include <vector>

#include "base/descriptor.hpp"
#include "protocol/messages.hpp"

namespace toolcell::worker {

/// Where a cell keeps its socket, which is its only descriptor.
inline constexpr int cell_socket = 0;

/// What the kernel holds a cell to. The template prepares it once, and each fork applies it to itself.
class Confinement {
 public:
  Confinement();

  /// Takes the memory that the process has now as the base above which a cell's budget counts.
  void count_from_here();

  std::size_t base_bytes() const { return base_bytes_; }
  /// The most memory that a cell's process may have.
  std::size_t cap_bytes(const protocol::CellProfile& profile) const;

  /// Leaves the process with `socket`, a cap on memory, a limit on CPU time, and no way to undo any of them or to
  /// reach anything else. From then on it also exits when the host's end of the socket is closed.
  void apply(Descriptor socket, const protocol::CellProfile& profile);

 private:
  std::vector<sock_filter> filter_;
  std::size_t base_bytes_ = 0;
};

}  // namespace toolcell::worker
