#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace toolcell {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// The range of Limits::memory_bytes. Below it V8 cannot start a script; above it, V8 cannot be told of the budget.
inline constexpr std::size_t least_memory_bytes = 8 * mebibyte;
inline constexpr std::size_t most_memory_bytes = 4000 * mebibyte;

/// A time that never passes.
inline constexpr std::chrono::milliseconds forever = std::chrono::milliseconds::max();

/// What one session and its cells may use. A refusal names the member that caused it.
struct Limits {
  // Past these the cell ends, and its writes to the store are dropped.

  /// Memory of every kind in one cell. The kernel's cap lies a little above, to give the collector room.
  std::size_t memory_bytes = 256 * mebibyte;
  /// Processor time in one cell. Waiting is free.
  std::chrono::milliseconds cpu_time = std::chrono::seconds(30);
  /// The time from a cell's start to its end.
  std::chrono::milliseconds wall_time = forever;
  /// How long a cell, or its result, is kept while nobody waits for it.
  std::chrono::milliseconds unobserved_time = std::chrono::hours(1);

  // Past these `exec` is refused.

  std::size_t source_bytes = 4 * mebibyte;
  /// Cells that are running, or hold a result that has not been collected.
  std::size_t live_cells = 256;

  // Past these the script gets an error that it can catch, with the code "limit".

  /// The JSON text of one argument, result or stored value.
  std::size_t value_bytes = 64 * mebibyte;
  /// How deeply the arrays and objects of such a value may nest.
  std::size_t value_depth = 127;
  /// Tool calls in the life of one cell.
  std::size_t calls = 100'000;
  /// The arguments of one cell's calls that have not been answered.
  std::size_t unanswered_bytes = 64 * mebibyte;
  /// Timers pending in one cell.
  std::size_t timers = 10'000;
  /// Notifications of one cell that have not been delivered.
  std::size_t notification_bytes = mebibyte;
  /// The session's stored keys and values, with writes that are not yet committed.
  std::size_t store_bytes = 64 * mebibyte;

  // Past these nothing fails.

  /// Calls of one cell that toolcell::Host itself runs at once. The rest queue.
  std::size_t running_calls = 64;
  /// Output held between two observations of a cell that has no budget. Its head and tail stay, with the gap marked.
  std::size_t output_bytes = 32 * mebibyte;
  /// The number of output items held between two observations, with or without a budget.
  std::size_t output_items = 32'768;
  /// The results of the session's latest scripts, and output that a budget cut, which later scripts can load. The
  /// oldest make room.
  std::size_t kept_bytes = 16 * mebibyte;
};

/// What a notification counts against Limits::notification_bytes, for a harness that holds them itself.
std::size_t notification_cost(std::string_view text);

}  // namespace toolcell
