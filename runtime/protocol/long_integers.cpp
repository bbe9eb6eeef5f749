#include "protocol/long_integers.hpp"

#include <algorithm>

namespace toolcell::protocol {
namespace {

constexpr std::string_view least_long_integer = "9007199254740992";
/// Enough for 256 bits.
constexpr std::size_t most_digits = 80;

bool is_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool is_long_integer(std::string_view text, const LongInteger& run) {
  const std::string_view digits = run.digits;
  if (digits.size() < least_long_integer.size() || digits.size() > most_digits || digits.starts_with('0')) return false;
  if (digits.size() == least_long_integer.size() && digits < least_long_integer) return false;
  const bool is_fraction = run.offset >= 2 && text[run.offset - 1] == '.' && is_digit_at(text, run.offset - 2);
  const std::string_view after = text.substr(run.end());
  const bool goes_on = after.starts_with("e+") || after.starts_with("e-") ||
                       (is_digit_at(after, 1) && (after[0] == '.' || after[0] == 'e' || after[0] == 'E'));
  return !is_fraction && !goes_on;
}

}  // namespace

std::optional<LongInteger> find_long_integer(std::string_view text, std::size_t from) {
  constexpr std::size_t stride = least_long_integer.size();
  for (std::size_t at = from + stride - 1; at < text.size(); at += stride) {
    if (!is_digit_at(text, at)) continue;
    std::size_t begin = at;
    while (begin > from && is_digit_at(text, begin - 1)) --begin;
    while (is_digit_at(text, at)) ++at;
    if (const LongInteger run{begin, text.substr(begin, at - begin)}; is_long_integer(text, run)) return run;
  }
  return std::nullopt;
}

bool JsonStringCursor::is_in_string(std::size_t offset) {
  for (; at_ < std::min(offset, json_.size()); ++at_) {
    if (json_[at_] == '"') in_string_ = !in_string_;
    if (json_[at_] == '\\') ++at_;
  }
  return in_string_;
}

std::string with_long_integers_quoted(std::string_view json) {
  std::string quoted;
  std::size_t copied = 0;
  JsonStringCursor cursor(json);
  for (auto found = find_long_integer(json); found; found = find_long_integer(json, found->end())) {
    if (cursor.is_in_string(found->offset)) continue;
    const std::size_t begin = found->offset - (json.substr(0, found->offset).ends_with('-') ? 1 : 0);
    quoted.append(json.substr(copied, begin - copied)).append(1, '"');
    quoted.append(json.substr(begin, found->end() - begin)).append(1, '"');
    copied = found->end();
  }
  return quoted.append(json.substr(copied));
}

}  // namespace toolcell::protocol
