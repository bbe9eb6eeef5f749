#include <exception>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "schema/schema.hpp"
#include "support/measure.hpp"

int main() try {
  using namespace toolcell;
  using namespace toolcell::testing;

  const Json source = parse_json(R"({"type": "object", "required": ["id"], "additionalProperties": false,
    "properties": {"id": {"type": "string", "description": "The order.", "pattern": "^ord_[0-9]+$"},
      "status": {"type": "string", "enum": ["open", "paid", "sent"]},
      "limit": {"type": "integer", "minimum": 1, "maximum": 100},
      "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
      "tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": true}}})");
  report("compile 10,000 tool schemas",
         median_ms(5,
                   [&] {
                     std::vector<schema::Schema> schemas;
                     while (schemas.size() < 10'000) schemas.emplace_back(source);
                   }),
         "ms");

  const schema::Schema compiled(source);
  const auto check = [&](const Json& value) { require(compiled.check(value).empty(), "the arguments are valid"); };
  Json arguments = parse_json(R"({"id": "ord_17", "status": "paid", "limit": 5, "note": null, "tags": ["a", "b"]})");
  report("check 10,000 calls",
         median_ms(5,
                   [&] {
                     for (int i = 0; i < 10'000; ++i) check(arguments);
                   }),
         "ms");

  for (const std::size_t count : {100'000U, 1'000'000U}) {
    for (Json& tags = arguments["tags"]; tags.size() < count;) tags.push_back(std::to_string(tags.size()));
    report(concat("check ", count, " unique items"), median_ms(3, [&] { check(arguments); }), "ms");
  }
} catch (const std::exception& error) {
  toolcell::testing::require(false, error.what());
}
