#include <array>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"

namespace toolcell {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string signature(std::string_view schema) {
  return tool_signature({.name = "t", .parameters = parse_json(schema)});
}

std::string taking(std::string_view type) {
  return concat("declare const tools: { t(args: ", type, "): Promise<unknown>; };");
}

void expect_types(std::initializer_list<std::pair<std::string_view, std::string_view>> cases) {
  for (const auto& [schema, type] : cases) EXPECT_EQ(signature(schema), taking(type)) << schema;
}

/// `item(0)` to `item(count - 1)`, with commas between them.
std::string listed(int count, const auto& item) {
  std::string text;
  for (int i = 0; i < count; ++i) text += concat(i > 0 ? "," : "", item(i));
  return text;
}

constexpr std::size_t about_the_budget = 18'000;

TEST(Declarations, PlainSchemasLookAsModelsKnowThem) {
  expect_types({
      {"null", "unknown"},
      {"{}", "unknown"},
      {"false", "never"},
      {R"({"const":null})", "null"},
      {R"({"type":"string","enum":["a",1]})", R"("a" | 1)"},
      {R"({"type":["integer","null"]})", "number | null"},
      {R"({"anyOf":[{"type":"string"},{"type":"boolean"}]})", "string | boolean"},
      {R"({"allOf":[{"enum":[1,2]},{"type":"number"}]})", "(1 | 2) & number"},
      {R"({"type":"array"})", "unknown[]"},
      {R"({"items":{"type":"string"}})", "Array<string>"},
      {R"({"prefixItems":[{"type":"string"},{"type":"number"}]})", "[string, number]"},
      {R"({"type":"object"})", "{ [key: string]: unknown; }"},
      {R"({"type":"object","additionalProperties":false})", "{}"},
      {R"({"additionalProperties":{"type":"number"}})", "{ [key: string]: number; }"},
      {R"({"properties":{"b":{"type":"string"},"a-b":{}},"required":["b"]})", R"({ "a-b"?: unknown; b: string; })"},
      {R"({"properties":{"a":{"description":" One \n\nTwo","properties":{"b":{"description":"B"}}},"c":{}}})",
       "{\n  // One\n  // Two\n  a?: {\n  // B\n  b?: unknown;\n};\n  c?: unknown;\n}"},
      {R"({"$ref":"#/$defs/a","$defs":{"a":{"type":"string"}}})", "string"},
      {R"({"$ref":"https://example.invalid/a"})", "unknown"},
  });
}

TEST(Declarations, KeepWhatATypeAloneWouldLose) {
  expect_types({
      {R"({"type":"object","properties":{"a":{"type":"string"}},"anyOf":[{"required":["a"]},{"required":["b"]}]})",
       "{ a?: string; } & ({ a: unknown; } | { b: unknown; })"},
      {R"({"properties":{"a":{"$ref":"#/$defs/id"}},"$defs":{"id":{"type":"string","description":"An id."}}})",
       "{\n  // An id.\n  a?: string;\n}"},
      {R"({"properties":{"n":{"type":"integer","default":5,"minimum":1,"maximum":9007199254740991}}})",
       "{\n  // default: 5, minimum: 1\n  n?: number;\n}"},
      {R"({"properties":{"at":{"anyOf":[{"type":"string","format":"date"},{"type":"null"}]}}})",
       "{\n  // format: \"date\"\n  at?: string | null;\n}"},
      {R"({"oneOf":[{"const":1,"description":"Low"},{"const":2,"description":"High"}]})", "/* Low */ 1 | /* High */ 2"},
      {R"({"items":[{"type":"string"}],"additionalItems":{"type":"number"}})", "[string, ...number[]]"},
      {R"({"properties":{"a":{"type":"string"}},"additionalProperties":{"type":"number"}})",
       "{\n  a?: string;\n  // Other keys: number\n  [key: string]: unknown;\n}"},
      {R"({"patternProperties":{"^x":{"type":"number"}}})", "{\n  // keys match: \"^x\"\n  [key: string]: number;\n}"},
  });
}

TEST(Declarations, ReferencesAreFollowedInEverySpelling) {
  expect_types({
      {R"({"$ref":"#/$defs/a~1b%3C","$defs":{"a/b<":{"const":1}}})", "1"},
      {R"({"$ref":"#/x/1","x":[{},{"const":1}]})", "1"},
      {R"({"$ref":"#one","$defs":{"a":{"$anchor":"one","const":1}}})", "1"},
      {R"({"$ref":"urn:a","x":{"const":2},"$defs":{"a":{"$id":"urn:a","$ref":"#/x","x":{"const":1}}}})", "1"},
      {R"({"$ref":"#/missing/%"})", "unknown"},
  });
}

TEST(Declarations, RecursiveSchemasBecomeNamedTypes) {
  EXPECT_EQ(signature(R"({"properties":{"next":{"$ref":"#"}}})"),
            "type t_Args = { next?: t_Args; };\n" + taking("t_Args"));
  EXPECT_EQ(
      signature(R"({"$ref":"#/$defs/Node","$defs":{"Node":{"description":"A tree","items":{"$ref":"#/$defs/Node"}}}})"),
      "// A tree\ntype t_ArgsNode = Array<t_ArgsNode>;\n" + taking("t_ArgsNode"));
  EXPECT_EQ(signature(R"({"anyOf":[{"$ref":"#"},{"const":1}]})"), "type t_Args = unknown | 1;\n" + taking("t_Args"));
}

TEST(Declarations, RecursiveTuplesAreWrittenAsTypeScriptAllows) {
  EXPECT_THAT(signature(R"({"prefixItems":[{}],"items":{"anyOf":[{"$ref":"#"},{"items":{"$ref":"#"}}]}})"),
              StartsWith("type t_Args = [unknown, ...(t_Args | Array<unknown>)[]];"));
}

TEST(Declarations, AReferenceWithinAReferencedPropertyIsKeptBothTimes) {
  const std::string big = concat('"', std::string(300, 'x'), '"');
  EXPECT_EQ(signature(concat(R"({"properties":{"a":{"items":{"$ref":"#/big"}},"b":{"$ref":"#/properties/a"}},
                                 "big":{"const":)",
                             big, "}}")),
            concat("type t_Argsbig = ", big, ";\n", taking(concat("{ a?: Array<", big, ">; b?: Array<t_Argsbig>; }"))));
}

TEST(Declarations, DescriptionsAndKeysStayText) {
  expect_types({
      {R"({"items":{"description":"a */ b\n```"}})", "Array</* a *\\/ b ``` */ unknown>"},
      {R"({"properties":{"a":{"description":"1\r2\u20283\n@ts-ignore"}}})",
       "{\n  // 1\n  // 2\n  // 3\n  // \\@ts-ignore\n  a?: unknown;\n}"},
      {R"({"properties":{"\"\n\u2029":{},"":{},"1a":{}}})",
       R"({ ""?: unknown; "\"\n\u2029"?: unknown; "1a"?: unknown; })"},
  });
  EXPECT_THAT(describe_tool({.name = "t", .description = "See:\n````sh\nls\n```\xFF"}),
              StartsWith("See:\n````sh\nls\n```\uFFFD\n````\n\nexec tool declaration:\n```ts\ndeclare"));
}

TEST(Declarations, ShowTheTypesThatOpenApiAndZodMean) {
  expect_types({
      {R"({"type":"string","nullable":true})", "string | null"},
      {R"({"enum":["a",null],"nullable":true})", R"("a" | null)"},
      {R"({"allOf":[{"type":"number"}],"nullable":true})", "number | null"},
      {R"({"anyOf":[{"anyOf":[{"not":{}},{"type":"string"}]},{"type":"null"}]})", "string | null"},
      {R"({"type":"object","propertyNames":{"enum":["a","b"]},"additionalProperties":{"type":"number"}})",
       "{ a?: number; b?: number; }"},
      {R"({"type":"object","propertyNames":{"enum":["a"]},"additionalProperties":{"type":"number"},"required":["a"]})",
       "{ a: number; }"},
  });
}

TEST(Declarations, ASharedTypeIsNamedAndDeclaredOnce) {
  const auto definitions = std::make_shared<SchemaDefinitions>(SchemaDefinitions{
      {"State", parse_json(R"({"enum":["open"]})")},
      {"User", parse_json(R"({"properties":{"boss":{"$ref":"#/$defs/User"},"state":{"$ref":"#/$defs/State"}}})")}});
  ToolSpec first{
      .name = "a", .output_schema = {{"$ref", "#/$defs/User"}}, .name_space = "api", .definitions = definitions};
  ToolSpec second = first;
  second.name = "b";
  const std::string user = R"(type api_User = { boss?: api_User; state?: "open"; };)";
  EXPECT_EQ(tool_signature(second), user + "\ndeclare const tools: { api__b(args: unknown): Promise<api_User>; };");
  const std::array specs{first, second};
  for (const std::string& text : {declaration_file(specs), exec_spec(specs).description}) {
    EXPECT_THAT(text, HasSubstr(user));
    EXPECT_EQ(text.find(user), text.rfind(user));
  }
  first.parameters = first.output_schema;
  const Json listed = write_tool_list(std::array{first}, ToolFormat::mcp)[0];
  EXPECT_EQ(listed["inputSchema"]["$defs"].size(), 2);
  EXPECT_FALSE(listed.contains("outputSchema"));
}

TEST(Declarations, ATypeThatAResultShowedInBriefIsDeclaredInFullForAnArgument) {
  const auto definitions = std::make_shared<SchemaDefinitions>(
      SchemaDefinitions{{"Pet", parse_json(R"({"properties":{"age":{"description":"In months."}}})")}});
  const Json pet{{"$ref", "#/$defs/Pet"}};
  const std::array specs{ToolSpec{.name = "get", .output_schema = pet, .name_space = "api", .definitions = definitions},
                         ToolSpec{.name = "put", .parameters = pet, .name_space = "api", .definitions = definitions},
                         ToolSpec{.name = "set", .parameters = pet, .name_space = "api", .definitions = definitions}};
  const std::string text = exec_spec(specs).description;
  EXPECT_THAT(text, HasSubstr("In months."));
  EXPECT_EQ(text.find("In months."), text.rfind("In months."));
}

TEST(Declarations, MalformedKeywordsAreUnknownAndNothingWorse) {
  expect_types({{R"({"type":7,"enum":{},"anyOf":3,"allOf":{},"$ref":[],"description":1})", "unknown"},
                {R"({"properties":[1],"required":"a"})", "{ [key: string]: unknown; }"},
                {R"({"type":"array","items":3,"prefixItems":{}})", "Array<unknown>"}});
}

TEST(Declarations, SayWhatEachKindOfToolTakesAndGives) {
  const Json schema = parse_json(R"({"type":"number"})");
  EXPECT_EQ(
      tool_signature({.name = "a-b", .kind = ToolKind::freeform, .name_space = "n", .grammar = Grammar{"regex", "x+"}}),
      "// The input follows this regex grammar:\n// x+\n"
      "declare const tools: { n__a_b(input: string): Promise<unknown>; };");
  EXPECT_THAT(tool_signature({.name = "t", .output_schema = schema}), EndsWith("Promise<number>; };"));
  EXPECT_THAT(tool_signature({.name = "t", .returns_mcp_result = true}), EndsWith("Promise<CallToolResult>; };"));
  EXPECT_THAT(tool_signature({.name = "t", .output_schema = schema, .returns_mcp_result = true}),
              EndsWith("Promise<CallToolResult<number>>; };"));
}

TEST(Declarations, AHugePartLeavesItsNeighboursWhole) {
  const std::string codes = listed(5000, [](int i) { return concat(R"("code)", i, '"'); });
  const std::string text =
      signature(concat(R"({"properties":{"code":{"enum":[)", codes, R"(]},"essay":{"description":")",
                       std::string(50'000, 'x'), R"(","type":"number"},
      "small":{"properties":{"deep":{"type":"string","description":"Kept."}}}}})"));
  EXPECT_LT(text.size(), about_the_budget);
  EXPECT_THAT(text,
              AllOf(HasSubstr(R"(code?: "code0" | "code1" | )"), HasSubstr(" more not shown */ string;"),
                    HasSubstr("xxx…\n  essay?: number;"), HasSubstr("small?: {\n  // Kept.\n  deep?: string;\n}")));
}

TEST(Declarations, OfTooManyPropertiesTheRequiredOnesStay) {
  const std::string many = listed(5000, [](int i) { return concat(R"("p)", i, R"(":{"type":"string"})"); });
  const std::string text = signature(concat(R"({"required":["p999"],"properties":{)", many, "}}"));
  EXPECT_LT(text.size(), about_the_budget);
  EXPECT_THAT(text, AllOf(HasSubstr("p999: string;"), HasSubstr("p0?: string;"),
                          HasSubstr(" more not shown\n  [key: string]: unknown;")));
}

TEST(Declarations, AHugeKeyTakesNoOtherWithIt) {
  EXPECT_EQ(signature(concat(R"({"additionalProperties":true,"properties":{"z":{},")", std::string(20'000, 'k'),
                             R"(":{}}})")),
            taking("{\n  z?: unknown;\n  // 1 more not shown\n  [key: string]: unknown;\n}"));
}

TEST(Declarations, ReferencesCannotMultiplyTheWork) {
  for (const int levels : {40, 5000}) {
    const std::string definitions = listed(levels, [](int i) {
      const std::string next = concat(R"({"$ref":"#/$defs/d)", i + 1, R"("})");
      return concat(R"("d)", i, R"(":{"type":["object","object"],"properties":{"a":)", next, R"(,"b":)", next, "}}");
    });
    const std::string text = signature(concat(R"({"$ref":"#/$defs/d0","$defs":{)", definitions, "}}"));
    EXPECT_LT(text.size(), about_the_budget);
    EXPECT_THAT(text, AllOf(HasSubstr("t(args: { a?: "), HasSubstr("type t_Argsd25 = { a?: ")));
  }
}

TEST(DeclarationFile, KeepsTheRelativeIndentationOfADescription) {
  const std::array specs{ToolSpec{.name = "t", .description = "  @@\r\n   kept\n\n  -gone"}};
  EXPECT_THAT(declaration_file(specs), HasSubstr("  /** @@\n   *  kept\n   * -gone */\n"));
}

TEST(DeclarationFile, HasTheGlobalsAndOnlyTheToolsOfScripts) {
  const std::array specs{ToolSpec{.name = "new", .description = "a */\nb"},
                         ToolSpec{.name = "direct_only", .callers = {.script = false}}};
  EXPECT_THAT(declaration_file(specs), AllOf(HasSubstr("declare function text("), Not(HasSubstr("console")),
                                             EndsWith("declare const tools: {\n  /** a *\\/\n   * b */\n"
                                                      "  \"new\"(args?: unknown): Promise<unknown>;\n};\n")));
  EXPECT_THAT(declaration_file(specs, {.lenient = true}), HasSubstr("declare const console"));
}

TEST(Signature, FollowsAReferenceAsTheCheckerDoes) {
  const Json parameters = parse_json(R"({"type": "object", "properties": {"a": {"$ref": "./n.json"}},
                                         "$defs": {"n": {"$id": "n.json", "type": "number"}}})");
  EXPECT_THAT(tool_signature({.name = "t", .parameters = parameters}), ::testing::HasSubstr("a?: number"));
}

}  // namespace
}  // namespace toolcell
