#pragma once

// The most that one ItemSession holds. The session's own limits bound the tables that have an entry for each running
// cell or call.

#include <cstddef>

#include <toolcell/limits.hpp>

namespace toolcell::responses {

/// A model's calls that have no output yet, and likewise programs that have not ended.
inline constexpr std::size_t max_open_calls = 100'000;
/// Checkpoints whose `program` item has not come yet.
inline constexpr std::size_t max_pending_checkpoint_bytes = 1024 * mebibyte;
/// Items that `on_item` has not taken and run() has not returned. The session closes past this.
inline constexpr std::size_t max_kept_items = 1'000'000;
/// Names of deferred tools that have been loaded for programs.
inline constexpr std::size_t max_loaded_tools = 100'000;
/// Of each kind of id that is remembered to tell a repeat or a late reply. The oldest is forgotten first.
inline constexpr std::size_t max_remembered_ids = 16'384;

}  // namespace toolcell::responses
