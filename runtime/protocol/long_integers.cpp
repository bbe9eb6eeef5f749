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

bool is_one_of_at(std::string_view text, std::size_t at, std::string_view letters) {
  return at < text.size() && letters.find(text[at]) != std::string_view::npos;
}

/// If a number goes on at `at` with a point or an exponent, the position of the digits that follow.
std::optional<std::size_t> continuation_at(std::string_view text, std::size_t at) {
  const bool has_sign = is_one_of_at(text, at, "eE") && is_one_of_at(text, at + 1, "+-");
  const std::size_t digits = at + (has_sign ? 2 : 1);
  if (at == 0 || !is_digit_at(text, at - 1) || !is_one_of_at(text, at, ".eE") || !is_digit_at(text, digits))
    return std::nullopt;
  return digits;
}

bool is_long_integer(std::string_view text, const LongInteger& run) {
  const std::string_view digits = run.digits;
  if (digits.size() < least_long_integer.size() || digits.size() > most_digits || digits.starts_with('0')) return false;
  if (digits.size() == least_long_integer.size() && digits < least_long_integer) return false;
  const auto follows = [&](std::size_t gap) {
    return run.offset > gap && continuation_at(text, run.offset - gap) == run.offset;
  };
  return !follows(1) && !follows(2) && !continuation_at(text, run.end());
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
