#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <unordered_set>

namespace toolcell::lines {

/// The programs of which a checkpoint has reached no session. Without all of its checkpoints a program might repeat a
/// call, so it has to be refused.
class LostCheckpoints {
 public:
  /// An empty id, for a checkpoint whose own is unreadable, stands for whichever program comes next.
  void add(std::string_view program_id) {
    // With no room to remember which program has lost one, none can be trusted.
    overflowed_ = overflowed_ || hashes_.size() == most_programs;
    if (!overflowed_) hashes_.insert(hash_of(program_id));
  }

  /// Returns whether the program has lost one, and forgets that.
  bool take(std::string_view program_id) {
    return hashes_.erase(hash_of(program_id)) + hashes_.erase(hash_of("")) > 0 || overflowed_;
  }

 private:
  static constexpr std::size_t most_programs = std::size_t{1} << 20U;

  static std::size_t hash_of(std::string_view id) { return std::hash<std::string_view>()(id); }

  std::unordered_set<std::size_t> hashes_;
  bool overflowed_ = false;
};

}  // namespace toolcell::lines
