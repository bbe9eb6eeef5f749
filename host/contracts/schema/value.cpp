#include "schema/value.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell::schema {
namespace {

constexpr std::array<std::string_view, 7> names{"string", "number", "integer", "boolean", "array", "object", "null"};

constexpr Types bit_of(std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  return found == names.end() ? 0 : 1U << (found - names.begin());
}

/// A number's magnitude as `digits` times ten to the `exponent`, with no zero at the end of `digits`.
struct Decimal {
  std::uint64_t digits = 0;
  int exponent = 0;
};

Decimal decimal_of(const Json& number) {
  Decimal decimal;
  if (number.is_number_float()) {
    std::array<char, 32> text{};
    std::to_chars(text.begin(), text.end(), std::abs(number.get<double>()), std::chars_format::scientific);
    const std::string_view shortest = text.data();
    const auto mark = shortest.find('e');
    if (mark == std::string_view::npos) return decimal;
    decimal.exponent = std::stoi(std::string(shortest.substr(mark + 1))) + 1;
    for (const char digit : shortest.substr(0, mark)) {
      if (digit == '.') continue;
      decimal.digits = decimal.digits * 10 + static_cast<unsigned>(digit - '0');
      --decimal.exponent;
    }
  } else {
    const auto bits = number.get<std::uint64_t>();
    decimal.digits = number.is_number_unsigned() || number.get<std::int64_t>() >= 0 ? bits : 0 - bits;
  }
  for (; decimal.digits != 0 && decimal.digits % 10 == 0; decimal.digits /= 10) ++decimal.exponent;
  return decimal;
}

void append_canonical_string(std::string& out, const std::string& text) {
  out.append(concat('"', text.size(), ':')).append(text);
}

void append_canonical(std::string& out, const Json& value) {
  if (value.is_string()) {
    append_canonical_string(out, value.get_ref<const std::string&>());
  } else if (value.is_number()) {
    const Decimal decimal = decimal_of(value);
    out += decimal.digits == 0 ? "0" : concat(value < 0 ? "-" : "", decimal.digits, 'e', decimal.exponent);
  } else if (value.is_array()) {
    out += '[';
    for (const Json& element : value) append_canonical(out, element);
  } else if (value.is_object()) {
    std::vector<const Json::object_t::value_type*> members;
    for (const auto& member : value.get_ref<const Json::object_t&>()) members.push_back(&member);
    std::ranges::sort(members, [](const auto* a, const auto* b) { return a->first < b->first; });
    out += '{';
    for (const auto* member : members) {
      append_canonical_string(out, member->first);
      append_canonical(out, member->second);
    }
  } else {
    out += JsonText(value).text();
  }
  out += ';';
}

}  // namespace

Types type_named(std::string_view name) { return bit_of(name); }

Types types_of(const Json& value) {
  if (value.is_string()) return bit_of("string");
  if (value.is_object()) return bit_of("object");
  if (value.is_array()) return bit_of("array");
  if (value.is_boolean()) return bit_of("boolean");
  if (!value.is_number()) return bit_of("null");
  const auto number = value.get<double>();
  return bit_of("number") | (std::trunc(number) == number ? bit_of("integer") : 0);
}

std::vector<std::string> type_names(Types types) {
  std::vector<std::string> listed;
  for (const auto name : names) {
    if ((types & bit_of(name)) != 0) listed.emplace_back(name);
  }
  return listed;
}

std::string canonical(const Json& value) {
  std::string text;
  append_canonical(text, value);
  return text;
}

bool is_multiple(const Json& number, const Json& divisor) {
  const Decimal whole = decimal_of(number);
  const Decimal part = decimal_of(divisor);
  if (whole.digits == 0 || part.digits == 0) return whole.digits == 0;
  if (whole.exponent < part.exponent) return false;
  // The spare powers of ten can supply only twos and fives.
  std::uint64_t needed = part.digits;
  for (const unsigned prime : {2U, 5U}) {
    for (int spare = whole.exponent - part.exponent; spare > 0 && needed % prime == 0; --spare) needed /= prime;
  }
  return whole.digits % needed == 0;
}

std::string show(const Json& value) {
  if (value.is_string()) return show_name(value.get_ref<const std::string&>());
  return value.is_structured() ? concat("an ", value.type_name()) : JsonText(value).release();
}

std::string show_name(std::string_view name) {
  const auto head = utf8_head(name, 80);
  return JsonText(Json(head)).release() + (head.size() < name.size() ? "…" : "");
}

std::string list_of(const std::vector<std::string>& items, std::string_view conjunction) {
  constexpr std::size_t enough_bytes = 400;
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const bool is_last = i + 1 == items.size();
    if (text.size() > enough_bytes && !is_last) return concat(text, ' ', conjunction, ' ', items.size() - i, " more");
    if (i > 0) text += is_last ? concat(' ', conjunction, ' ') : ", ";
    text += items[i];
  }
  return text;
}

MemberIndex::MemberIndex(const Json& object) : object_(&object) {
  if (object.size() <= 32) return;
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) by_key_.emplace(key, &value);
}

const Json* MemberIndex::find(std::string_view key) const {
  if (by_key_.empty()) {
    const auto found = object_->find(key);
    return found == object_->end() ? nullptr : &*found;
  }
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

}  // namespace toolcell::schema
