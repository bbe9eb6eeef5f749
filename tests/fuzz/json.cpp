#include <string>

#include "base/json_text_scan.hpp"
#include "base/utf8.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"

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

}  // namespace

/// Holds our reader and printer to nlohmann's.
void json(std::string_view input) {
  require(is_valid_utf8(repair_utf8(std::string(input))), "repaired text is UTF-8");
  Json relaxed;
  accepts([&] { relaxed = parse_json(input, {.relaxed = true}); });
  if (is_nested_deeper_than(input, JsonSyntax().max_depth)) return;

  Json ours;
  const bool is_json = accepts([&] { ours = parse_json(input); });
  // nlohmann takes a NUL for the end of the text.
  if (input.find('\0') != std::string_view::npos) return;
  const Json theirs = Json::parse(input, nullptr, /*allow_exceptions=*/false);
  require(is_json != theirs.is_discarded(), "both take the same texts");
  if (!is_json) return;
  require(ours == theirs && relaxed == theirs, "both read the same value");
  const JsonText printed(ours);
  require(printed.text() == ours.dump(), "both print the same text");
  require(count_values(input) >= values_in(ours), "no value goes uncounted");
  const std::size_t depth = depth_of(ours);
  require(!is_nested_deeper_than(printed.text(), depth), "the depth is not overstated");
  require(depth == 0 || is_nested_deeper_than(printed.text(), depth - 1), "the depth is not understated");
}

}  // namespace toolcell::fuzz
