#pragma once

// One row of a table of options. The flags of the programs and the fields of `toolcell.open` are both made from such
// tables, so they accept the same values and refuse others in the same words.

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell::settings {

/// What an option takes, and where it puts it.
struct OptionValue {
  /// How a flag's text becomes the JSON that `set` takes.
  enum class Kind {
    /// `true`, or `false` for a flag that starts with `--no-`.
    toggle,
    /// A string. Options that take a number accept it as a string too.
    text,
    /// An array with a string for each use of the flag.
    list,
    json,
  };

  Kind kind = Kind::json;
  /// Throws std::invalid_argument, saying what is wrong with the value but not which option it was for.
  std::function<void(const Json& value)> set{};
  /// For `--help`.
  std::string placeholder = "JSON";
  std::string shown_default{};
};

/// Whether an option can take something away from scripts. If so, a misspelling of it is an error, not a warning.
enum class Restricts : bool { no, yes };

struct Option {
  /// Its field in `toolcell.open`. A dot leads into an object.
  std::string_view field{};
  /// Empty if it has none.
  std::string_view flag{};
  OptionValue value{};
  Restricts restricts = Restricts::no;
  std::string_view help{};
};

/// Each row refers to the variable that it sets, which must outlive it.
using OptionTable = std::vector<Option>;

/// The numbers that an option takes, in its own unit.
struct NumberRange {
  double least = 0;
  double most = 1e9;
  bool whole = false;
};

// These throw as OptionValue::set does.

bool read_bool(const Json& value);
double read_number(const Json& value, NumberRange range);
std::size_t read_count(const Json& value);
std::string read_string(const Json& value);
std::vector<std::string> read_strings(const Json& value);
/// The position of the value among `names`.
std::size_t read_choice(const Json& value, const std::vector<std::string_view>& names);

OptionValue toggle(bool& target);
OptionValue count(std::size_t& target, double least = 0);
OptionValue mebibytes(std::size_t& bytes, NumberRange range = {});
OptionValue seconds(std::chrono::milliseconds& target, double least = 0.001);
OptionValue object(Json& target);
/// Takes one of `names`, and passes its position on.
OptionValue choice_by_position(std::vector<std::string_view> names, std::function<void(std::size_t)> set);

/// For a string or a path.
template <class Text>
OptionValue text(Text& target, std::string placeholder) {
  return {OptionValue::Kind::text, [&target](const Json& value) { target = read_string(value); },
          std::move(placeholder), target};
}

/// For a vector of strings or paths, or an optional one.
template <class Element, class List>
OptionValue list_of(List& target, std::string placeholder) {
  const auto set = [&target](const Json& value) {
    const std::vector<std::string> strings = read_strings(value);
    target = std::vector<Element>(strings.begin(), strings.end());
  };
  return {OptionValue::Kind::list, set, std::move(placeholder)};
}

/// For an enum, or an optional one. `names` are in the order of the enumerators.
template <class Enum, class Target>
OptionValue choice_of(Target& target, std::vector<std::string_view> names) {
  return choice_by_position(std::move(names), [&target](std::size_t at) { target = static_cast<Enum>(at); });
}

}  // namespace toolcell::settings
