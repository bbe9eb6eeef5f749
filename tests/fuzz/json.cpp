#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "base/json_check.hpp"
#include "base/json_text_scan.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "cells/json_shape.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "protocol/long_integers.hpp"

namespace toolcell::fuzz {
namespace {

std::size_t values_in(const Json& value) {
  std::size_t count = 1;
  if (!value.is_structured()) return count;
  for (const Json& part : value) count += values_in(part);
  return count;
}

std::size_t depth_of(const Json& value) {
  if (!value.is_structured()) return 0;
  std::size_t deepest = 0;
  for (const Json& part : value) deepest = std::max(deepest, depth_of(part));
  return deepest + 1;
}

bool has_number_beyond_double(std::string_view text) {
  try {
    return Json::parse(text).is_discarded();
  } catch (const Json::out_of_range&) {
    return true;
  } catch (const Json::parse_error&) {
    return false;
  }
}

void try_members(std::string_view text, const Json& value) {
  if (!value.is_object() || !accepts([&] { parse_json(text, {.unique_keys = true}); })) return;
  const JsonText printed(value);
  for (const auto& [name, member] : value.items()) {
    // A name is compared as it is written.
    if (Json(name).dump() != '"' + name + '"') continue;
    require(member_text(printed.text(), name) == member.dump(), "every member is found");
    const std::string_view found = member_text(text, name);
    require(found.empty() || json_in(found) == member, "a member's text is its value");
  }
}

std::vector<std::string> long_integers_in(std::string_view text) {
  std::vector<std::string> all;
  for (auto found = protocol::find_long_integer(text); found; found = protocol::find_long_integer(text, found->end()))
    all.emplace_back(found->digits);
  return all;
}

/// Whether the two differ only in that integers from 2^53 on have become strings of their digits.
bool has_long_integers_quoted(const Json& value, const Json& quoted) {
  if (value.is_structured()) {
    if (value.type() != quoted.type() || value.size() != quoted.size()) return false;
    return std::equal(value.begin(), value.end(), quoted.begin(), has_long_integers_quoted);
  }
  if (!value.is_number()) return value == quoted;
  const bool is_long = std::abs(value.get<double>()) >= 0x1p53;
  if (quoted.is_string()) return is_long && json_in(text_of(quoted)) == value;
  return value == quoted && (!is_long || value.is_number_float());
}

void try_shape(std::string_view text, const Json& value) {
  const std::string type = cells::JsonShape(text).to_typescript(mebibyte);
  require(is_valid_utf8(type), "a shape is UTF-8");
  require(value.is_object() || (value.is_array() ? type.ends_with("[]") : type == value.type_name()),
          "a shape has the value's type");
}

}  // namespace

/// Holds our reader and printer to nlohmann's, and the scanners of JSON text to our reader.
void json(std::string_view input) {
  require(is_valid_utf8(repair_utf8(std::string(input))), "repaired text is UTF-8");
  require(long_integers_in(input) == long_integers_in("       " + std::string(input)),
          "a long integer is found wherever it stands");
  require(cells::JsonShape(input).to_typescript(100).size() <= 100 + std::string_view("…").size(), "a shape fits");
  const std::string_view member = member_text(input, "type");
  require(member.empty() || input.find("\"type\"") < input.rfind(member), "a member follows its name, in any text");
  Json relaxed;
  accepts([&] { relaxed = parse_json(input, {.relaxed = true}); });
  if (is_nested_deeper_than(input, JsonSyntax().max_depth)) return;

  Json ours;
  const bool is_json = accepts([&] { ours = parse_json(input); });
  // nlohmann takes a NUL for the end of the text.
  if (input.find('\0') != std::string_view::npos) return;
  const Json theirs = Json::parse(input, nullptr, /*allow_exceptions=*/false);
  require(is_json != theirs.is_discarded(), "both take the same texts");
  // Only the reader skips a byte order mark, and only it needs a number to fit.
  const std::string_view text = without_bom(input);
  require(is_json == !json_fault(text, JsonSyntax().max_depth) || has_number_beyond_double(text),
          "the check takes the texts that the reader takes");
  if (!is_json) return;
  require(ours == theirs && relaxed == theirs, "both read the same value");
  const JsonText printed(ours);
  require(printed.text() == ours.dump(), "both print the same text");
  require(count_values(input) >= values_in(ours), "no value goes uncounted");
  const std::size_t depth = depth_of(ours);
  require(!is_nested_deeper_than(printed.text(), depth), "the depth is not overstated");
  require(depth == 0 || is_nested_deeper_than(printed.text(), depth - 1), "the depth is not understated");
  require(depth == 0 || json_fault(printed.text(), depth - 1), "the check keeps to its depth");
  require(has_long_integers_quoted(ours, json_in(protocol::with_long_integers_quoted(text))),
          "quoting changes the long integers, and nothing else");
  try_members(text, ours);
  try_shape(text, ours);
}

}  // namespace toolcell::fuzz
