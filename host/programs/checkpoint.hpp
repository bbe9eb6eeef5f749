#pragma once

// A program's journal, and the checkpoints that carry it. docs/programs.md specifies the format.

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/program_spec.hpp>
#include <toolcell/steering.hpp>

namespace toolcell::programs {

/// No recorded time is later. With the longest timer added, this still fits a clock that counts nanoseconds.
inline constexpr ClockReading latest_time{std::chrono::years(200)};

/// The first 128 bits of the SHA-256 of `bytes`, in hexadecimal.
std::string digest(std::string_view bytes);

/// All that a program's first turn depends on.
struct Opening {
  std::string code_digest{};
  std::array<std::uint32_t, 4> seed{};
  ClockReading time{};
  std::string time_zone{};
  std::string locale{};
  bool lenient = false;
  std::vector<std::string> tools{};
  /// As in Steering. The checkpoints of release 0.1 lack it.
  bool exact_integers = true;
};

/// How far a call has come.
enum class Stage { made, approved, started, ended };

struct RecordedCall {
  std::string tool{};
  std::string arguments_digest{};
  Stage stage = Stage::made;
};

/// What a program has done so far.
struct History {
  Opening opening{};
  /// Call 1 is the first.
  std::vector<RecordedCall> calls{};
  std::vector<Delivery> deliveries{};
};

/// Throws ProgramError unless `checkpoint` has a version that we read, and matches its checksum.
void verify_checkpoint(const Json& checkpoint);

/// Gathers what is new in a program's run, and makes checkpoints of it.
class Journal {
 public:
  explicit Journal(std::string call_id) : call_id_(std::move(call_id)) {}

  /// Reads verified checkpoints, in any order and with any repeats, and goes on after the last. Throws ProgramError if
  /// they are not one unbroken history.
  History resume(const std::vector<Json>& checkpoints);

  void record(const Opening& opening);
  void record(std::uint64_t number, const RecordedCall& call);
  /// For Stage::approved and Stage::started.
  void record(std::uint64_t number, Stage stage);
  void record(const Delivery& delivery);

  /// How many checkpoints the program has had, in all processes.
  std::uint64_t checkpoints_made() const { return sequence_; }
  /// How many checkpoints it takes to hold all that has been recorded.
  std::uint64_t checkpoints_needed() const { return sequence_ + (entries_.empty() ? 0 : 1); }
  const std::string& last_checksum() const { return previous_; }
  /// Whether so much is new that it should go into a checkpoint now, though nothing waits for one.
  bool is_full() const;
  /// A checkpoint of what has been recorded since the last one, if anything has.
  std::optional<Json> checkpoint();

 private:
  std::string call_id_;
  std::uint64_t sequence_ = 0;
  std::string previous_;
  Json entries_ = Json::array();
  std::size_t result_bytes_ = 0;
};

}  // namespace toolcell::programs
