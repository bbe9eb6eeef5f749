#include "protocol/limit_text.hpp"

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "base/json_text_scan.hpp"

namespace toolcell::protocol {

std::string bytes_text(std::size_t bytes) {
  return bytes > 0 && bytes % mebibyte == 0 ? concat(bytes / mebibyte, " MiB") : concat(bytes, " bytes");
}

std::string time_text(std::chrono::milliseconds time) {
  return time.count() % 1000 == 0 ? concat(time.count() / 1000, " s") : concat(time.count(), " ms");
}

std::string over_limit(std::string_view what, std::string_view amount, std::string_view member) {
  return concat(what, " exceeded the limit of ", amount, " (limits.", member, ")");
}

std::optional<std::string> value_refusal(std::string_view what, std::string_view json, const ScriptLimits& limits) {
  if (json.size() > limits.value_bytes) return over_limit(what, bytes_text(limits.value_bytes), "value_bytes");
  if (is_nested_deeper_than(json, limits.value_depth)) {
    return over_limit(what, concat(limits.value_depth, " levels of nesting"), "value_depth");
  }
  return std::nullopt;
}

}  // namespace toolcell::protocol
