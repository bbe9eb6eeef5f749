#pragma once

// A program's journal, and the `toolcell_checkpoint` items that carry it. docs/programs.md specifies the format.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/steering.hpp>

namespace toolcell::responses {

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

/// Throws ItemError unless `item` is a checkpoint of a version that we know, as it was written.
void verify_checkpoint(const Json& item);

/// Gathers what is new in a program's run, and makes checkpoints of it.
class Journal {
 public:
  explicit Journal(std::string call_id) : call_id_(std::move(call_id)) {}

  /// Reads verified checkpoints, in any order and with any repeats, and goes on after the last. Throws ItemError if
  /// they are not one unbroken history.
  History resume(const std::vector<Json>& checkpoints);

  void record(const Opening& opening);
  void record(std::uint64_t number, const RecordedCall& call);
  /// For Stage::approved and Stage::started.
  void record(std::uint64_t number, Stage stage);
  void record(const Delivery& delivery);

  /// Whether so much is new that it should not wait for the next checkpoint that is needed.
  bool is_overdue() const;
  /// A checkpoint of what has been recorded since the last one, if anything has.
  std::optional<Json> checkpoint();

 private:
  std::string call_id_;
  std::uint64_t sequence_ = 0;
  std::string previous_;
  Json entries_ = Json::array();
  std::size_t result_bytes_ = 0;
};

}  // namespace toolcell::responses
