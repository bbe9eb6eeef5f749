#include "bindings/exact_integers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <vector>

#include "protocol/long_integers.hpp"

namespace toolcell::bindings {
namespace {

using protocol::find_long_integer;

constexpr std::size_t least_deduplicated_bytes = std::size_t{1} << 20U;

double nearest_number(std::string_view digits) {
  double number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

template <class... Precision>
std::string number_text(double number, std::chars_format format, Precision... precision) {
  std::array<char, 320> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number, format, precision...).ptr};
}

/// As JavaScript writes a whole number: the fewest digits that identify it, then zeros.
std::string javascript_digits(double number) {
  std::string text = number_text(number, std::chars_format::scientific);
  const std::size_t exponent_at = text.find('e');
  const std::size_t size = std::stoul(text.substr(exponent_at + 1)) + 1;
  text.resize(exponent_at);
  std::erase(text, '.');
  text.resize(size, '0');
  return text;
}

bool could_be_rounded(std::string_view digits, double number) {
  return digits == javascript_digits(number) || digits == number_text(number, std::chars_format::fixed, 0);
}

}  // namespace

ExactIntegers::ExactIntegers(std::size_t max_bytes)
    : max_bytes_(
          std::clamp<std::size_t>(max_bytes, least_deduplicated_bytes, std::numeric_limits<std::uint32_t>::max())),
      deduplicate_at_(least_deduplicated_bytes) {}

bool ExactIntegers::look_rounded(std::string_view digits) { return could_be_rounded(digits, nearest_number(digits)); }

ExactIntegers::Form ExactIntegers::form_in_text(std::string_view text, std::size_t offset) {
  const bool as_a_value = offset == 0 || std::string_view(":,[(= \t\n-").find(text[offset - 1]) != std::string::npos;
  return as_a_value ? Form::number_in_text : Form::other_text;
}

void ExactIntegers::receive_json(std::string_view json) {
  protocol::JsonStringCursor cursor(json);
  for (auto found = find_long_integer(json); found; found = find_long_integer(json, found->end())) {
    receive(cursor.is_in_string(found->offset) ? form_in_text(json, found->offset) : Form::number, found->digits);
  }
}

void ExactIntegers::receive_source(std::string_view source) {
  for (auto found = find_long_integer(source); found; found = find_long_integer(source, found->end())) {
    receive(form_in_text(source, found->offset), found->digits);
  }
}

void ExactIntegers::receive(Form form, std::string_view digits) {
  received_a_number_ = received_a_number_ || form != Form::other_text;
  if (overflowed_) return;
  if (deduplicate_at_ && received_.size() + 1 + digits.size() > *deduplicate_at_) remove_repeats();
  if (received_.size() + 1 + digits.size() <= max_bytes_) {
    received_.append(1, static_cast<char>(form)).append(digits);
    return;
  }
  overflowed_ = true;
  std::string().swap(received_);
  index_.clear();
  indexed_ = 0;
}

void ExactIntegers::remove_repeats() {
  std::vector<std::string_view> entries;
  for (std::size_t at = 0; at < received_.size(); at += entries.back().size())
    entries.push_back(std::string_view(received_).substr(at, 1 + digits_at(at).size()));
  std::ranges::sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  std::string distinct;
  distinct.reserve(received_.size());
  for (const std::string_view entry : entries) distinct += entry;
  received_ = std::move(distinct);
  index_.clear();
  indexed_ = 0;
  deduplicate_at_ = std::min(std::max(4 * received_.size(), least_deduplicated_bytes), max_bytes_);
  if (received_.size() > max_bytes_ / 2) deduplicate_at_.reset();
}

std::string_view ExactIntegers::digits_at(std::size_t offset) const {
  const std::string_view rest = std::string_view(received_).substr(offset + 1);
  return {rest.begin(), std::ranges::find_if(rest, [](char letter) { return letter > '9'; })};
}

const ExactIntegers::Candidates* ExactIntegers::candidates_for(double number) {
  while (indexed_ < received_.size()) {
    const auto form = static_cast<Form>(received_[indexed_]);
    const std::string_view digits = digits_at(indexed_);
    const double rounded = nearest_number(digits);
    const auto offset = static_cast<std::uint32_t>(indexed_);
    Candidates& candidates = index_.try_emplace(rounded, Candidates{.first = offset}).first->second;
    if (digits != digits_at(candidates.first)) candidates.another = offset;
    if (form != Form::other_text) candidates.was_number = true;
    if (form != Form::number && could_be_rounded(digits, rounded)) candidates.rounded_digits_received = true;
    indexed_ += 1 + digits.size();
  }
  const auto found = index_.find(number);
  return found == index_.end() ? nullptr : &found->second;
}

std::optional<protocol::RoundedInteger> ExactIntegers::describe(const Candidates& candidates,
                                                                std::string_view rounded) const {
  if (!candidates.another && digits_at(candidates.first) == rounded) return std::nullopt;
  return protocol::RoundedInteger{.rounded = std::string(rounded),
                                  .exact = std::string(digits_at(candidates.first)),
                                  .alternative = candidates.another ? std::string(digits_at(*candidates.another)) : ""};
}

std::optional<protocol::RoundedInteger> ExactIntegers::find_number(double number) {
  const Candidates* candidates = candidates_for(std::abs(number));
  return candidates != nullptr ? describe(*candidates, javascript_digits(std::abs(number))) : std::nullopt;
}

std::optional<protocol::RoundedInteger> ExactIntegers::find_digits(std::string_view digits) {
  const double number = nearest_number(digits);
  const Candidates* candidates = could_be_rounded(digits, number) ? candidates_for(number) : nullptr;
  if (candidates == nullptr || !candidates->was_number || candidates->rounded_digits_received) return std::nullopt;
  return describe(*candidates, digits);
}

}  // namespace toolcell::bindings
