#include "schema/schema.hpp"

#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/concat.hpp"

namespace toolcell::schema {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string problems(std::string_view schema, std::string_view value) {
  return describe(Schema(parse_json(schema)).check(parse_json(value)));
}

std::string refusal(std::string_view schema) {
  try {
    const Schema compiled(parse_json(schema));
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

/// `count` pieces, with commas between them.
std::string listed(int count, const auto& piece) {
  std::string text;
  for (int i = 0; i < count; ++i) text += concat(i > 0 ? "," : "", piece(i));
  return text;
}

constexpr auto order = R"({"type": "object", "required": ["id", "unit"], "additionalProperties": false, "properties": {
  "id": {"type": "integer", "minimum": 1}, "unit": {"type": "string", "enum": ["kg", "lb"]},
  "lines": {"type": "array", "items": {"properties": {"the sku": {"pattern": "^\\d+$"}}}}}})";

TEST(Schema, NullableAllowsNullAndNothingElse) {
  for (const char* schema : {R"({"type": "string", "nullable": true})", R"({"enum": ["a"], "nullable": true})",
                             R"({"$ref": "#/$defs/s", "nullable": true, "$defs": {"s": {"type": "string"}}})"}) {
    EXPECT_EQ(problems(schema, "null"), "") << schema;
    EXPECT_NE(problems(schema, "1"), "") << schema;
  }
  EXPECT_EQ(problems(R"({"type": "string", "nullable": false})", "null"), "expected string, got null");
}

TEST(Failures, SayWhereWhatWasExpectedAndWhatCame) {
  EXPECT_EQ(problems(order, R"({"id": 1.0, "unit": "kg"})"), "");
  EXPECT_EQ(problems(order, "[]"), "expected object, got an array");
  EXPECT_EQ(problems(order, "{}"), R"(missing required properties "id" (integer) and "unit" ("kg" or "lb"))");
  EXPECT_EQ(problems(order, R"({"id": "7", "unit": 1})"),
            R"(id: expected integer, got "7"; unit: expected "kg" or "lb", got 1)");
  EXPECT_EQ(problems(order, R"({"id": 0, "unit": "kg", "line": 1})"),
            R"(id: expected a number >= 1, got 0; unknown property "line" (allowed: "id", "lines" and "unit"))");
  EXPECT_EQ(problems(order, R"({"id": 1, "unit": "kg", "lines": [{}, {"the sku": "1\n"}]})"),
            R"(lines[1]["the sku"]: expected a string matching /^\d+$/, got "1\n")");
}

TEST(Failures, AreWordedForEachKeyword) {
  EXPECT_EQ(problems(R"({"maxLength": 1})", R"("éé")"), "expected at most 1 character, got 2");
  EXPECT_EQ(problems(R"({"prefixItems": [{}], "items": false})", "[1, 2]"), "expected at most 1 item, got 2");
  EXPECT_EQ(problems(R"({"uniqueItems": true})", "[1, 2, 1.0]"), "expected unique items, got 1.0 at both [0] and [2]");
  EXPECT_EQ(problems(R"({"contains": {"const": 1}})", "[2]"),
            R"(expected at least 1 of the items to match {"const":1}, got 0)");
  EXPECT_EQ(problems(R"({"dependentRequired": {"a": ["b"]}})", R"({"a": 1})"),
            R"(missing required property "b", since "a" is given)");
  EXPECT_EQ(problems(R"({"propertyNames": {"enum": ["a"]}})", R"({"b": 1})"),
            R"(in a property name, expected "a", got "b")");
  EXPECT_EQ(problems(R"({"not": {"const": 1}})", "1"), R"(expected a value that does not match {"const":1}, got 1)");
  EXPECT_EQ(problems(R"({"allOf": [{"properties": {"a": {"type": "null"}}}], "unevaluatedProperties": false})",
                     R"({"a": 1, "b": 2})"),
            R"(a: expected null, got 1; unknown property "b")");
}

TEST(Failures, AreFewAndShort) {
  const auto values = listed(5000, [](int i) { return concat("\"value", i, '"'); });
  const auto failures = Schema(parse_json(concat(R"({"items": {"enum": [)", values, "]}}")))
                            .check(Json(std::vector<std::string>(100, std::string(10'000, 'x'))));
  ASSERT_EQ(failures.size(), 5);
  EXPECT_THAT(failures[4].message, HasSubstr(" more, got"));
  EXPECT_LT(failures[4].message.size(), 600);
}

TEST(Failures, ComeFromTheBranchThatWasMeant) {
  constexpr auto shape = R"({"oneOf": [{"type": "null"}, {"$ref": "#/$defs/circle"},
    {"type": "object", "properties": {"kind": {"const": "square"}, "side": {"type": "number"}}, "required": ["side"]}],
    "$defs": {"circle": {"type": "object", "properties": {"kind": {"const": "circle"}, "radius": {"type": "number"}},
                         "required": ["radius"]}}})";
  EXPECT_EQ(problems(shape, "3"), "expected null or object, got 3");
  EXPECT_EQ(problems(shape, R"({"kind": "square", "radius": 1})"), R"(missing required property "side" (number))");
  EXPECT_EQ(problems(shape, R"({"kind": "oval"})"), R"(kind: expected "circle" or "square", got "oval")");
  EXPECT_EQ(problems(shape, R"({"side": "1"})"), R"(side: expected number, got "1")");
  EXPECT_EQ(
      problems(R"({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]})", "{}"),
      R"(matches no alternative; fix one of: (1) missing required property "a" (2) missing required property "b")");
  EXPECT_THAT(problems(R"({"oneOf": [{}, false, {}]})", "1"), HasSubstr("matches alternatives 1 and 3"));
}

TEST(Numbers, AreComparedExactly) {
  EXPECT_EQ(problems(R"({"items": {"multipleOf": 0.01}})", "[19.99, -0.07, 1e308, 0, 5]"), "");
  EXPECT_NE(problems(R"({"multipleOf": 0.01})", "19.991"), "");
  EXPECT_NE(problems(R"({"multipleOf": 2})", "9007199254740993"), "");
  EXPECT_NE(problems(R"({"maximum": 9007199254740992})", "9007199254740993"), "");
  EXPECT_EQ(problems(R"({"const": {"a": 100, "b": 0}})", R"({"b": -0.0, "a": 1e2})"), "");
  EXPECT_EQ(problems(R"({"uniqueItems": true})", "[18446744073709551615, -1, 1, true]"), "");
}

TEST(Dialects, TolerateOlderHabitsUnlessOneIsNamed) {
  const std::string tuple = R"("items": [{"$ref": "#/definitions/a"}], "additionalItems": false,
                               "definitions": {"a": {"minimum": 0, "exclusiveMinimum": true}}})";
  EXPECT_EQ(problems("{" + tuple, "[0, 1]"), "[0]: expected a number > 0, got 0; expected at most 1 item, got 2");
  EXPECT_THAT(refusal(R"({"$schema": "https://json-schema.org/draft/2020-12/schema", )" + tuple),
              StartsWith("invalid"));

  const std::string siblings = R"("$ref": "#/definitions/a", "type": "string", "definitions": {"a": {}}})";
  EXPECT_NE(problems("{" + siblings, "1"), "");
  EXPECT_EQ(problems(R"({"$schema": "http://json-schema.org/draft-07/schema#", )" + siblings, "1"), "");
}

TEST(Compiling, NamesWhatIsInvalid) {
  EXPECT_EQ(refusal(R"({"properties": {"a/b": {"type": "str"}}})"),
            "invalid schema at #/properties/a~1b/type: expected string, number, integer, boolean, array, object or "
            "null, got \"str\"");
  EXPECT_EQ(refusal(R"({"items": {"required": true}})"),
            "invalid schema at #/items/required: expected an array of property names, got true");
  EXPECT_EQ(refusal(R"({"$ref": "#/$defs/a"})"), R"(invalid schema at #/$ref: there is nothing at "#/$defs/a")");
  for (const auto* schema :
       {"null", "[]", R"({"properties": {"a": "string"}})", R"({"anyOf": []})", R"({"enum": 1})", R"({"minItems": -1})",
        R"({"multipleOf": 0})", R"({"maximum": "1"})", R"({"pattern": 1})", R"({"$ref": 1})", R"({"$ref": "#/~"})"})
    EXPECT_THAT(refusal(schema), StartsWith("invalid schema at #")) << schema;
}

TEST(Compiling, WarnsOfWhatItSkips) {
  const Schema schema(parse_json(R"({"pattern": "(", "items": {"$ref": "other.json#/a"}})"));
  EXPECT_THAT(schema.warnings(), ElementsAre(StartsWith(R"(#/pattern: the pattern "(" is skipped: missing closing)"),
                                             R"(#/items/$ref: the remote reference to "other.json" is not followed)"));
}

TEST(Skipping, NeverMakesAValueFail) {
  EXPECT_EQ(problems(R"({"not": {"pattern": "("}})", R"("a")"), "");
  EXPECT_EQ(problems(R"({"oneOf": [{"$ref": "a.json"}, {"$ref": "b.json"}]})", "1"), "");
  EXPECT_EQ(problems(R"({"if": {"$ref": "a.json"}, "then": false})", "1"), "");
  EXPECT_EQ(problems(R"({"patternProperties": {"(": false}, "additionalProperties": false})", R"({"a": 1})"), "");
  EXPECT_EQ(problems(R"({"$ref": "a.json", "unevaluatedProperties": false})", R"({"a": 1})"), "");
}

TEST(Patterns, AreReadAsJavaScriptReadsThem) {
  EXPECT_EQ(problems(R"({"pattern": "^\\u00e9\\u{1F600}[^].$"})", R"("é😀\n😀")"), "");
  EXPECT_NE(problems(R"({"pattern": "^\\d$"})", R"("٣")"), "");
}

TEST(Work, IsBoundedForPatterns) {
  for (const auto* pattern : {"^(a+)+$", "[a-z]+[0-9]"}) {
    EXPECT_THAT(describe(Schema(Json{{"pattern", pattern}}).check(std::string(100'000, 'a') + "!")),
                StartsWith("cannot be checked: the pattern"));
  }
  EXPECT_EQ(describe(Schema(Json{{"pattern", "^([a-z]{4})*$"}}).check(std::string(1'000'000, 'a'))), "");
}

TEST(Work, IsBoundedForReferences) {
  EXPECT_THAT(refusal(R"({"anyOf": [{"not": {"$ref": "#"}}]})"), HasSubstr("references loop"));
  EXPECT_THAT(problems(R"({"$dynamicAnchor": "a", "$dynamicRef": "#a"})", "1"), StartsWith("cannot be checked"));
  const auto doubling = listed(60, [](int i) {
    const auto next = concat(R"({"$ref": "#/$defs/)", i + 1, R"("})");
    return concat('"', i, R"(": {"allOf": [)", next, ',', next, "]}");
  });
  EXPECT_THAT(problems(concat(R"({"$ref": "#/$defs/0", "$defs": {"60": {},)", doubling, "}}"), "1"),
              StartsWith("cannot be checked"));
}

TEST(Work, SufficesForDeepRecursiveAlternatives) {
  const auto branches =
      listed(4, [](int i) { return concat(R"({"properties": {"of": {"$ref": "#"}, "op": {"const": )", i, "}}}"); });
  const auto nested = [&](std::string value) {
    for (int i = 0; i < 126; ++i) value = concat(R"({"of": )", value, R"(, "op": 3})");
    return problems(concat(R"({"oneOf": [)", branches, "]}"), value);
  };
  EXPECT_EQ(nested(R"({"op": 0})"), "");
  EXPECT_THAT(nested(R"({"op": 9})"), ::testing::EndsWith("of.of.op: expected 0, 1, 2 or 3, got 9"));
}

TEST(Work, SufficesForLargeValues) {
  const auto names = listed(50'000, [](int i) { return concat("\"k", i, '"'); });
  const auto members = listed(50'000, [](int i) { return concat("\"k", i, R"(": {})"); });
  EXPECT_EQ(problems(R"({"uniqueItems": true})", concat('[', names, ']')), "");
  EXPECT_EQ(problems(concat(R"({"unevaluatedProperties": false, "required": [)", names, R"(], "properties": {)",
                            members, "}}"),
                     concat('{', members, '}')),
            "");
}

TEST(Schema, ServesSeveralThreadsAfterItsSourceIsGone) {
  const Schema schema(parse_json(order));
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      const Json value = parse_json(R"({"id": 0, "unit": "kg", "lines": [{"the sku": "x"}]})");
      for (int i = 0; i < 200; ++i) EXPECT_EQ(schema.check(value).size(), 2);
    });
  }
}

}  // namespace
}  // namespace toolcell::schema
