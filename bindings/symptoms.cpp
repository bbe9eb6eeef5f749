#include "bindings/symptoms.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "protocol/long_integers.hpp"

namespace toolcell::bindings {
namespace {

/// More than the default output budget shows.
constexpr std::size_t examined_bytes = std::size_t{64} << 10;
constexpr std::size_t reported_integers = 3;

void find_rounded_integers(std::string_view text, ExactIntegers& integers, protocol::Symptoms& symptoms) {
  std::vector<protocol::RoundedInteger>& reported = symptoms.printed_integers;
  for (auto found = protocol::find_long_integer(text); found && reported.size() < reported_integers;
       found = protocol::find_long_integer(text, found->end())) {
    if (std::ranges::count(reported, found->digits, &protocol::RoundedInteger::rounded) > 0) continue;
    if (auto integer = integers.find_digits(found->digits)) reported.push_back(std::move(*integer));
  }
}

}  // namespace

void examine_printed_text(std::string_view text, ExactIntegers& integers, protocol::Symptoms& symptoms) {
  if (!integers.empty()) find_rounded_integers(text, integers, symptoms);
  if (text == "undefined" || text == "NaN") symptoms.printed_undefined = true;
  text = text.substr(0, examined_bytes);
  if (text.find("[object Promise]") != std::string_view::npos) symptoms.printed_promise = true;
  for (const std::string_view word : {"undefined", "NaN", "[object Object]"}) {
    if (symptoms.suspect_word.empty() && has_word(text, word)) symptoms.suspect_word = word;
  }
}

}  // namespace toolcell::bindings
