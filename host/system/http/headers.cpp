#include "http/headers.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::http {

bool is_token(std::string_view text) {
  constexpr std::string_view separators = "\"(),/:;<=>?@[\\]{}";
  const auto fits = [&](char each) {
    return each > ' ' && each <= '~' && separators.find(each) == std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, fits);
}

bool equal_ignoring_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, {}, to_lower, to_lower);
}

std::optional<std::string> find_header(const Headers& headers, std::string_view name) {
  std::vector<std::string_view> values;
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) values.emplace_back(value);
  }
  if (values.empty()) return std::nullopt;
  return join(values, ", ");
}

std::string media_type(const Headers& headers) {
  const std::string type = find_header(headers, "Content-Type").value_or("");
  return lower_case(type.substr(0, type.find_first_of(";, ")));
}

}  // namespace toolcell::http
