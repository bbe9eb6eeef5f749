#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "protocol/messages.hpp"

namespace toolcell::cells {

/// The template itself has gone, and cannot say what became of its cells.
struct TemplateLost {
  std::string reason;
};

using ProcessEnd = std::variant<protocol::Exited, protocol::ForkFailed, TemplateLost>;

/// "was killed by signal 9 (Killed)" or "exited with code 1".
std::string describe_wait_status(int status);

/// The result of a cell whose process ended without giving one.
protocol::Finished explain_death(const ProcessEnd& end, const protocol::CellProfile& profile,
                                 const protocol::FatalError& fatal_error);

/// Whether a cell's failure is that its process could not be made, or given its limits.
bool is_fork_failure(Cause cause, std::string_view error);

protocol::Finished cpu_failure(const protocol::CellProfile& profile);
protocol::Finished memory_failure(const protocol::CellProfile& profile);

}  // namespace toolcell::cells
