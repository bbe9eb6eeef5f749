#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace toolcell::cells {

/// What became of a call, as far as it matters to whether it may be made again.
enum class CallOutcome : std::uint8_t {
  succeeded,
  /// The tool ran, but its result did not fit its schema.
  invalid_result,
  failed,
  /// It timed out or was cut off, and may have taken effect.
  unanswered,
  /// It was pending when the script ended, and may have taken effect.
  cancelled,
};

inline constexpr std::size_t call_outcome_count = 5;

/// The enumerator's own name.
constexpr std::string_view status_name(CallOutcome outcome) {
  constexpr std::array<std::string_view, call_outcome_count> names = {"succeeded", "invalid_result", "failed",
                                                                      "unanswered", "cancelled"};
  return names.at(static_cast<std::size_t>(outcome));
}

}  // namespace toolcell::cells
