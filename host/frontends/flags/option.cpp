#include "flags/option.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"

namespace toolcell::settings {
namespace {

using Kind = OptionValue::Kind;

std::string number_text(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 12).ptr};
}

[[noreturn]] void refuse(const Json& value, const auto&... expected) {
  constexpr std::size_t bytes_shown = 100;
  // An array or object is not quoted, since it may hold a credential.
  const std::string shown =
      value.is_structured() ? concat("an ", value.type_name()) : abridged(JsonText(value).text(), bytes_shown);
  throw std::invalid_argument(concat(shown, " is not ", expected...));
}

/// Not a number if the value is neither one nor the text of one.
double as_number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  const std::string_view digits = text_of(value);
  double number = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc{} && stop == digits.end() ? number : std::nan("");
}

OptionValue number(NumberRange range, std::string shown_default, std::function<void(double)> set) {
  return {Kind::text, [range, set = std::move(set)](const Json& value) { set(read_number(value, range)); }, "N",
          std::move(shown_default)};
}

}  // namespace

bool read_bool(const Json& value) {
  if (!value.is_boolean()) refuse(value, "true or false");
  return value.get<bool>();
}

double read_number(const Json& value, NumberRange range) {
  const double read = as_number(value);
  if (read >= range.least && read <= range.most && (!range.whole || read == std::floor(read))) return read;
  refuse(value, range.whole ? "a whole" : "a", " number from ", number_text(range.least), " to ",
         number_text(range.most));
}

std::size_t read_count(const Json& value) {
  // The largest power of ten that a std::size_t holds.
  return static_cast<std::size_t>(read_number(value, {.most = 1e19, .whole = true}));
}

std::string read_string(const Json& value) {
  if (!value.is_string()) refuse(value, "a string");
  return value.get<std::string>();
}

std::vector<std::string> read_strings(const Json& value) {
  if (!value.is_array()) refuse(value, "a list of strings");
  std::vector<std::string> strings;
  for (const Json& element : value) strings.push_back(read_string(element));
  return strings;
}

std::size_t read_choice(const Json& value, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, text_of(value));
  if (found == names.end()) refuse(value, "one of ", join(names, ", "));
  return static_cast<std::size_t>(found - names.begin());
}

OptionValue toggle(bool& target) {
  return {Kind::toggle, [&target](const Json& value) { target = read_bool(value); }};
}

OptionValue count(std::size_t& target, double least) {
  return number({.least = least, .whole = true}, concat(target),
                [&target](double read) { target = static_cast<std::size_t>(read); });
}

OptionValue mebibytes(std::size_t& bytes, NumberRange range) {
  return number(range, number_text(static_cast<double>(bytes) / mebibyte),
                [&bytes](double size) { bytes = static_cast<std::size_t>(size * mebibyte); });
}

OptionValue seconds(std::chrono::milliseconds& target, double least) {
  return number({.least = least}, target == forever ? "none" : number_text(static_cast<double>(target.count()) / 1000),
                [&target](double span) { target = std::chrono::milliseconds(std::llround(span * 1000)); });
}

OptionValue object(Json& target) {
  return {.set = [&target](const Json& value) {
    if (!value.is_object()) refuse(value, "an object");
    target = value;
  }};
}

OptionValue choice_by_position(std::vector<std::string_view> names, std::function<void(std::size_t)> set) {
  std::string placeholder = join(names, "|");
  return {Kind::text,
          [names = std::move(names), set = std::move(set)](const Json& value) { set(read_choice(value, names)); },
          std::move(placeholder)};
}

}  // namespace toolcell::settings
