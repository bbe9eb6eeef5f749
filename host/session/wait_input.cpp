#include <algorithm>
#include <stdexcept>

#include <toolcell/session.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"

namespace toolcell {
namespace {

std::optional<std::size_t> count_in(const Json& arguments, std::string_view name) {
  constexpr double largest = 0x1p53;
  const Json& value = field(arguments, name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number() || value.get<double>() < 0)
    throw std::invalid_argument(concat('`', name, "` must be a number, 0 or more"));
  return static_cast<std::size_t>(std::min(value.get<double>(), largest));
}

}  // namespace

WaitInput read_wait_input(const Json& arguments) {
  const Json& cell_id = field(arguments, "cell_id");
  const Json& terminate = field(arguments, "terminate");
  if (!cell_id.is_string()) throw std::invalid_argument("`cell_id` must be a string");
  if (!terminate.is_null() && !terminate.is_boolean()) throw std::invalid_argument("`terminate` must be true or false");
  WaitInput input{cell_id, terminate == true, {.max_output_tokens = count_in(arguments, "max_tokens")}};
  if (const auto time = count_in(arguments, "yield_time_ms")) input.options.yield_time.emplace(*time);
  return input;
}

}  // namespace toolcell
