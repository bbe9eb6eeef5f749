#include "session/pragma.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::dispatch {
namespace {

constexpr std::string_view white_space = " \t\r\n\f\v";
constexpr std::string_view marker = "// @exec:";
constexpr std::string_view fields = "`yield_time_ms` and `max_output_tokens`";
constexpr std::uint64_t largest_safe_integer = (std::uint64_t{1} << 53) - 1;

bool is_blank(std::string_view text) { return text.find_first_not_of(white_space) == std::string_view::npos; }

[[noreturn]] void refuse(const auto&... pieces) { throw std::invalid_argument(concat(pieces...)); }

void check_encoding(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) refuse("the source is UTF-16; save it as UTF-8");
  if (is_valid_utf8(text)) return;
  const std::string repaired = repair_utf8(std::string(text));
  const auto line = 1 + std::count(text.begin(), std::ranges::mismatch(text, repaired).in1, '\n');
  refuse("line ", line, " of the source is not UTF-8");
}

Json parse_fields(std::string_view text) {
  Json parsed;
  try {
    if (!is_blank(text)) parsed = parse_json(text);
  } catch (const std::invalid_argument& error) {
    refuse("exec pragma must be valid JSON, on one line: ", error.what());
  }
  if (!parsed.is_object()) refuse("exec pragma must be a JSON object, which may have ", fields);
  return parsed;
}

ObserveOptions read_options(const Json& pragma) {
  for (const auto& [name, value] : pragma.items()) {
    if (name != "yield_time_ms" && name != "max_output_tokens") {
      refuse("exec pragma only supports ", fields, "; got `", utf8_head(name, 100), '`');
    }
  }
  ObserveOptions options;
  for (const auto& [name, value] : pragma.items()) {
    if (value.is_null()) continue;
    if (!value.is_number_unsigned()) refuse("exec pragma fields ", fields, " must be whole numbers, 0 or more");
    const auto number = value.get<std::uint64_t>();
    if (number > largest_safe_integer) refuse("exec pragma field `", name, "` must be at most ", largest_safe_integer);
    if (name == "yield_time_ms") {
      options.yield_time = std::chrono::milliseconds(number);
    } else {
      options.max_output_tokens = number;
    }
  }
  return options;
}

}  // namespace

ExecInput read_exec_input(std::string text) {
  check_encoding(text);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (is_blank(text)) refuse("exec expects raw JavaScript source text (non-empty).");

  const std::size_t start = text.find_first_not_of(white_space);
  if (text.compare(start, marker.size(), marker) != 0) return {.source = std::move(text)};

  const std::size_t end = std::min(text.find_first_of("\r\n", start), text.size());
  if (is_blank(std::string_view(text).substr(end)))
    refuse("exec pragma must be followed by JavaScript source on the next line");
  const std::string_view pragma = std::string_view(text).substr(start, end - start).substr(marker.size());
  const ObserveOptions options = read_options(parse_fields(pragma));
  text.erase(start, end - start);
  return {std::move(text), options};
}

}  // namespace toolcell::dispatch
