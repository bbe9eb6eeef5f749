#include "fuzz/mutate_json.hpp"

#include <random>
#include <vector>

#include "fuzz/promises.hpp"

namespace toolcell::fuzz {
namespace {

constexpr std::string_view awkward_values = R"([null, true, false, 0, -1, 1, 2, 0.5, 1e308, -1e308, 5e-324, 4294967296,
  9223372036854775807, -9223372036854775808, 18446744073709551615, "", "#", "_", "\u0000", "\r\n", "é😀", [], {}, [[]], [null]])";

void gather(Json& value, std::vector<Json*>& parts) {
  parts.push_back(&value);
  if (!value.is_structured()) return;
  for (Json& part : value) gather(part, parts);
}

Json& any_part(Json& value, std::minstd_rand& random) {
  std::vector<Json*> parts;
  gather(value, parts);
  return *parts[random() % parts.size()];
}

Json::iterator any_child(Json& value, std::minstd_rand& random) {
  return std::next(value.begin(), static_cast<std::ptrdiff_t>(random() % value.size()));
}

}  // namespace

std::string mutate_json(std::string_view text, std::string_view donor, unsigned seed) {
  static Json awkward = parse_json(awkward_values);
  Json value = json_in(text);
  Json other = json_in(donor);
  if (!value.is_structured() || other.is_null()) return "";

  std::minstd_rand random(seed);
  Json& part = any_part(value, random);
  Json& graft = random() % 3 == 0 ? *any_child(awkward, random) : any_part(other, random);
  const auto choice = random() % 4;
  if (choice == 0 && part.is_structured() && !part.empty()) {
    part.erase(any_child(part, random));
  } else if (choice != 1 && part.is_array()) {
    part.insert(part.empty() ? part.end() : any_child(part, random), graft);
  } else if (choice != 1 && part.is_object() && graft.is_object() && !graft.empty()) {
    const auto member = any_child(graft, random);
    part[member.key()] = member.value();
  } else {
    part = graft;
  }
  return JsonText(value).release();
}

}  // namespace toolcell::fuzz
