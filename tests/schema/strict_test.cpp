#include "schema/strict.hpp"

#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "schema/schema.hpp"

namespace toolcell::schema {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

void expect_export(std::string_view declared, std::string_view expected) {
  const Json strict = strict_schema(parse_json(declared));
  EXPECT_EQ(strict.dump(), parse_json(expected).dump());
  EXPECT_EQ(strict_schema(strict).dump(), strict.dump());
}

std::string obstacle(std::string_view declared) {
  try {
    return strict_schema(parse_json(declared)).dump();
  } catch (const NotStrict& error) {
    return error.what();
  }
}

std::string without_nulls(std::string_view declared, std::string_view arguments) {
  Json value = parse_json(arguments);
  Schema(parse_json(declared)).drop_added_nulls(value);
  return value.dump();
}

TEST(Strict, ClosesObjectsAndMakesOptionalPropertiesNullable) {
  expect_export("null", R"({"type": "object", "properties": {}, "required": [], "additionalProperties": false})");
  expect_export(R"({"$schema": "http://json-schema.org/draft-07/schema#", "type": "object", "properties": {
      "z": {"type": "string", "format": "uri", "x-note": 1}, "unit": {"enum": ["a"], "default": "a"},
      "day": {"type": ["string", "null"], "format": "date", "default": null}, "one": {"const": 1},
      "either": {"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "integer"}}]}}, "required": ["z"]})",
                R"({"type": "object", "properties": {
      "z": {"type": "string"}, "unit": {"enum": ["a", null], "default": "a", "type": ["string", "null"]},
      "day": {"type": ["string", "null"], "format": "date"},
      "one": {"anyOf": [{"const": 1, "type": "number"}, {"type": "null"}]},
      "either": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "integer"}}, {"type": "null"}]}},
      "required": ["z", "unit", "day", "one", "either"], "additionalProperties": false})");
}

TEST(Strict, InlinesOrGathersReferences) {
  expect_export(R"({"properties": {"a": {"type": "string"}, "b": {"$ref": "#/properties/a"},
      "c": {"allOf": [{"$ref": "#/definitions/n"}], "title": "C"}, "d": {"$ref": "#/definitions/n", "title": "D"},
      "next": {"$ref": "#", "title": "Next"}}, "required": ["b", "c", "d"],
      "definitions": {"n": {"type": "number"}, "unused": {"not": {}}}})",
                R"({"properties": {"a": {"type": ["string", "null"]}, "b": {"$ref": "#/$defs/a"},
      "c": {"type": "number", "title": "C"}, "d": {"type": "number", "title": "D"},
      "next": {"anyOf": [{"$ref": "#"}, {"type": "null"}], "title": "Next"}}, "required": ["a", "b", "c", "d", "next"],
      "type": "object", "additionalProperties": false, "$defs": {"a": {"type": "string"}}})");
  expect_export(R"({"$ref": "#/$defs/a", "$defs": {"a": {"type": "object"}}})",
                R"({"type": "object", "properties": {}, "required": [], "additionalProperties": false})");
}

TEST(Strict, NamesTheKeywordAndPathThatPreventIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"type": "array", "items": {"type": "null"}, "uniqueItems": true})", "uniqueItems"},
      {R"({"type": "object", "additionalProperties": {"type": "string"}})", "additionalProperties"},
      {R"({"type": "object", "required": ["b"]})", "required"},
      {R"({"allOf": [{}, {}]})", "allOf"},
      {R"({"properties": {}, "anyOf": [{"required": ["a"]}]})", "properties"},
      {R"({"$ref": "other.json"})", "$ref"},
      {R"({"type": "array"})", "items"},
      {R"({"items": [{}]})", "items"},
      {"{}", "type"},
      {"true", "true"}};
  for (const auto& [schema, keyword] : cases) {
    EXPECT_THAT(obstacle(concat(R"({"properties": {"a": )", schema, "}}")),
                StartsWith(concat('"', keyword, "\" at #/properties/a prevents a strict schema: ")));
  }
  EXPECT_THAT(obstacle(R"({"anyOf": [{"type": "object"}]})"), StartsWith(R"("anyOf" at # )"));
  EXPECT_THAT(obstacle(R"({"type": ["object", "null"]})"), StartsWith(R"("type" at # )"));
}

TEST(Strict, KeepsToTheLimitsOnSize) {
  std::string nested = R"({"type": "object"})";
  for (int i = 1; i < 10; ++i) nested = concat(R"({"properties": {"a": )", nested, "}}");
  EXPECT_THAT(obstacle(nested), StartsWith("{"));
  EXPECT_THAT(obstacle(concat(R"({"properties": {"a": )", nested, "}}")), HasSubstr("more than 10 deep"));

  std::string values = "0";
  for (int i = 1; i < 1000; ++i) values += concat(',', i);
  const auto with_enum = concat(R"({"properties": {"a": {"enum": [)", values, "]}}");
  EXPECT_THAT(obstacle(with_enum + R"(, "required": ["a"]})"), StartsWith("{"));
  EXPECT_THAT(obstacle(with_enum + "}"), HasSubstr("more than 1000 enum values"));

  std::string doubling =
      R"({"properties": {"a": {"$ref": "#/$defs/0", "title": ""}}, "$defs": {"40": {"type": "null"})";
  for (int i = 0; i < 40; ++i) {
    const auto next = concat(R"({"title": "", "$ref": "#/$defs/)", i + 1, R"("})");
    doubling += concat(",\"", i, R"(": {"anyOf": [)", next, ',', next, "]}");
  }
  EXPECT_LT(strict_schema(parse_json(doubling + "}}")).dump().size(), 10 * doubling.size());

  Json repeating{{"$defs", {{"long", {{"type", "null"}, {"description", std::string(100'000, 'a')}}}}}};
  for (int i = 0; i < 50; ++i) repeating["properties"][std::to_string(i)] = {{"$ref", "#/$defs/long"}, {"title", ""}};
  EXPECT_THAT(obstacle(repeating.dump()), HasSubstr("bytes of inlined references"));
}

TEST(AddedNulls, AreDroppedAndNoOthers) {
  constexpr auto declared = R"({"required": ["needed"], "properties": {"optional": {"type": "string"},
      "needed": {"type": "string"}, "nullable": {"type": ["string", "null"]},
      "list": {"type": "array", "items": {"$ref": "#"}}}})";
  EXPECT_EQ(without_nulls(declared, R"({"optional": null, "needed": null, "nullable": null, "unknown": null,
                                        "list": [null, {"list": null, "needed": "a"}]})"),
            R"({"needed":null,"nullable":null,"unknown":null,"list":[null,{"needed":"a"}]})");
}

TEST(AddedNulls, AreDroppedByTheBranchThatWasMeant) {
  constexpr auto declared = R"({"properties": {"it": {"oneOf": [
      {"properties": {"kind": {"const": "a"}, "x": {"type": "integer"}, "n": {"type": "integer"}}},
      {"properties": {"kind": {"const": "b"}, "x": {"type": "null"}}, "required": ["x"]}]}}})";
  EXPECT_EQ(without_nulls(declared, R"({"it": {"kind": "a", "x": null}})"), R"({"it":{"kind":"a"}})");
  EXPECT_EQ(without_nulls(declared, R"({"it": {"kind": "b", "x": null}})"), R"({"it":{"kind":"b","x":null}})");
  EXPECT_EQ(without_nulls(declared, R"({"it": {"kind": "a", "x": null, "n": ""}})"), R"({"it":{"kind":"a","n":""}})");
}

}  // namespace
}  // namespace toolcell::schema
