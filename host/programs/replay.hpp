#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "programs/checkpoint.hpp"

namespace toolcell::programs {

/// The part that is the same in the ids of all the calls of one run, and in those of no other run.
std::string run_id_of(const Opening& opening);
std::string call_id_of(std::string_view run_id, std::uint64_t call);

// These take any id of the form `<prefix>_<run id>_<call>`.

std::string_view run_id_in(std::string_view id);
/// 0 if the id does not end in a number.
std::uint64_t call_number_in(std::string_view id);

/// Throws ProgramError unless a run that opened as `recorded` can go on with the code and settings of `here`.
void check_opening(const Opening& recorded, const Opening& here);

/// Checks that a script repeats the calls that its checkpoints record.
class Replay {
 public:
  explicit Replay(std::vector<RecordedCall> recorded = {}) : recorded_(std::move(recorded)) {}

  /// Counts the script's next call, and returns whether the checkpoints have it. Throws ProgramError if they have
  /// another in its place.
  bool repeats(const RecordedCall& call);
  /// Throws ProgramError if a recorded call has not been made. `script_error` is why the script ended, if it failed.
  void check_complete(std::string_view script_error = {}) const;

  std::uint64_t calls_made() const { return calls_made_; }
  /// How far the call had come before this run.
  Stage stage_of(std::uint64_t call) const;

 private:
  std::vector<RecordedCall> recorded_;
  std::uint64_t calls_made_ = 0;
};

}  // namespace toolcell::programs
