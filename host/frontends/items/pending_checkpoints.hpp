#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <toolcell/program.hpp>

#include "items/recent_ids.hpp"

namespace toolcell::responses {

/// The checkpoints that have come ahead of their `program` item. A program that lacks its last checkpoint might repeat
/// a call, so once a checkpoint has been refused its program is refused too.
class PendingCheckpoints {
 public:
  /// Throws ProgramError if the checkpoint is damaged, or past `max_pending_checkpoint_bytes`.
  void add(Json item);
  /// Whether any checkpoint has come for the program, even one that was refused.
  bool has_any(const std::string& call_id) const;
  /// Removes the program's checkpoints and returns them. Throws ProgramError if one was refused.
  std::vector<Checkpoint> take(const std::string& call_id);
  void drop(const std::string& call_id);

 private:
  struct Held {
    std::vector<Checkpoint> checkpoints{};
    std::size_t bytes = 0;
  };

  std::unordered_map<std::string, Held> by_program_;
  std::size_t bytes_ = 0;
  RecentIds<std::optional<ProgramError>> refused_;
  /// A checkpoint's `call_id` may be what is damaged, so the next program is refused whichever it is.
  std::optional<ProgramError> next_refusal_;
};

}  // namespace toolcell::responses
