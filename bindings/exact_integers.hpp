#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "protocol/messages.hpp"

namespace toolcell::bindings {

/// Remembers the digits of the long integers that have reached a script, so that one which JavaScript has rounded can
/// be recognised when it leaves again. Receiving only copies the digits; they are indexed when one is looked up.
class ExactIntegers {
 public:
  /// Holds at most `max_bytes` of digits, or 1 MiB if that is more.
  explicit ExactIntegers(std::size_t max_bytes);

  void receive_json(std::string_view json);
  void receive_source(std::string_view source);
  bool empty() const { return received_.empty() && !overflowed_; }
  /// The digits did not fit and have all been forgotten, since what is found among some could be the wrong integer.
  bool overflowed() const { return overflowed_ && received_a_number_; }
  /// Whether JavaScript writes some rounded number with these digits.
  static bool look_rounded(std::string_view digits);

  /// What a number was before it was rounded. Nothing if it lost no digits, or was computed by the script.
  std::optional<protocol::RoundedInteger> find_number(double number);
  /// The same for digits in a text, as `${id}` or BigInt(id) writes them. Nothing if those very digits were received
  /// in a string, which the script may simply be passing on.
  std::optional<protocol::RoundedInteger> find_digits(std::string_view digits);

 private:
  enum class Form : char { number = 'n', number_in_text = 't', other_text = 's' };

  /// The received integers that round to one number, as offsets in `received_`.
  struct Candidates {
    std::uint32_t first = 0;
    std::optional<std::uint32_t> another{};
    /// One of them was a number, or stood in a text as a number in JSON would.
    bool was_number = false;
    /// A string had the digits that the rounded number is written with.
    bool rounded_digits_received = false;
  };

  static Form form_in_text(std::string_view text, std::size_t offset);
  void receive(Form form, std::string_view digits);
  void remove_repeats();
  const Candidates* candidates_for(double number);
  std::string_view digits_at(std::size_t offset) const;
  std::optional<protocol::RoundedInteger> describe(const Candidates& candidates, std::string_view rounded) const;

  /// For each integer its Form, then its digits.
  std::string received_;
  std::size_t max_bytes_;
  /// The size at which repeats are next removed from `received_`. None once doing so frees too little room.
  std::optional<std::size_t> deduplicate_at_;
  bool overflowed_ = false;
  /// If false, all the integers were parts of strings, which JavaScript does not round.
  bool received_a_number_ = false;
  std::size_t indexed_ = 0;
  std::unordered_map<double, Candidates> index_;
};

}  // namespace toolcell::bindings
