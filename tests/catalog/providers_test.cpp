// A provider refuses a whole request for one tool that it does not like.

#include <array>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <toolcell/catalog.hpp>

namespace toolcell {
namespace {

Json declared(const ToolSpec& spec, ToolFormat format) {
  const Json entry = write_tool_list(std::array{spec}, format)[0];
  return format == ToolFormat::chat ? entry["function"] : entry;
}

/// The schema that is written for `parameters`, with its keys sorted.
nlohmann::json schema_for(ToolFormat format, std::string_view parameters, std::optional<bool> strict = {}) {
  return declared({.name = "t", .parameters = parse_json(parameters), .strict = strict},
                  format)[format == ToolFormat::anthropic ? "input_schema" : "parameters"];
}

constexpr std::array providers{ToolFormat::responses, ToolFormat::chat, ToolFormat::anthropic};

TEST(Providers, GetNamesThatTheyAccept) {
  for (const ToolFormat format : providers) {
    EXPECT_EQ(declared({.name = "admin.tools.list"}, format)["name"], "admin_tools_list");
    EXPECT_EQ(declared({.name = "get-it"}, format)["name"], "get-it");
    for (const std::string& name : {std::string("a $b"), std::string(70, 'n'), std::string("查询")}) {
      for (const std::string& name_space : {std::string(), name}) {
        const Json entry = declared({.name = name, .name_space = name_space}, format);
        EXPECT_THAT(entry.value("name", ""), ::testing::MatchesRegex("[a-zA-Z0-9_-]{1,64}"));
        for (const Json& member : entry.value("tools", Json()))
          EXPECT_THAT(member.value("name", ""), ::testing::MatchesRegex("[a-zA-Z0-9_-]{1,64}"));
      }
    }
  }
}

TEST(Providers, ResponsesGetsADescribedNamespaceAndAnExplicitStrict) {
  const Json entry = declared({.name = "t", .name_space = "mcp__mail"}, ToolFormat::responses);
  EXPECT_EQ(entry["description"], "The tools of mcp__mail.");
  EXPECT_EQ(entry["tools"][0]["strict"], false);
}

TEST(Providers, GetOneObjectWithPropertiesAtTheTop) {
  for (const ToolFormat format : providers) {
    EXPECT_EQ(schema_for(format, R"({"type": "object"})"), R"({"type": "object", "properties": {}})"_json);
    nlohmann::json merged = schema_for(format, R"({"oneOf": [
      {"properties": {"kind": {"const": "a"}, "id": {"type": "string"}}, "required": ["kind", "id"]},
      {"properties": {"kind": {"const": "b"}, "of": {"$ref": "#/oneOf/0/properties/id"}}, "required": ["kind"]}]})");
    EXPECT_FALSE(merged.contains("oneOf"));
    EXPECT_THAT(merged.value("description", ""), ::testing::HasSubstr(R"(must also match: {"oneOf":)"));
    EXPECT_EQ(merged["required"], R"(["kind"])"_json);
    EXPECT_EQ(merged["properties"]["kind"], R"({"anyOf": [{"const": "a"}, {"const": "b"}]})"_json);
    const nlohmann::json::json_pointer target(merged["properties"]["of"].value("$ref", "#").substr(1));
    EXPECT_EQ(merged[target], R"({"type": "string"})"_json);
  }
}

TEST(Providers, GetTheKeywordsOfTheLatestDraft) {
  EXPECT_EQ(schema_for(ToolFormat::anthropic, R"({"properties": {"a": {"type": "array"},
    "b": {"type": "string", "nullable": true, "required": true}, "c": {"minimum": 0, "exclusiveMinimum": true},
    "d": {"type": "array", "items": [{"type": "string"}]}}})")["properties"],
            R"({"a": {"type": "array", "items": {}}, "b": {"type": ["string", "null"]}, "c": {"exclusiveMinimum": 0},
    "d": {"type": "array", "prefixItems": [{"type": "string"}], "items": {}}})"_json);
}

TEST(Providers, AnthropicIsToldInWordsWhatItsSchemasCannotHold) {
  EXPECT_EQ(schema_for(ToolFormat::anthropic, R"({"properties": {"n": {"type": "integer", "minimum": 1}}})", true),
            R"({"type": "object", "additionalProperties": false,
                "properties": {"n": {"type": "integer", "description": "{\"minimum\":1}"}}})"_json);
  EXPECT_EQ(schema_for(ToolFormat::anthropic, R"({"properties": {"$top": {}}, "required": ["$top"]})"),
            R"({"type": "object", "properties": {}, "required": [],
                "description": "Further arguments: {\"properties\":{\"$top\":{}},\"required\":[\"$top\"]}"})"_json);
}

TEST(Providers, AToolIsStrictOnlyIfItsSchemaCanBe) {
  const auto strict = [](ToolFormat format, std::string_view property) {
    return declared({.name = "t", .parameters = {{"properties", {{"p", parse_json(property)}}}}, .strict = true},
                    format)["strict"];
  };
  for (const ToolFormat format : providers) {
    EXPECT_EQ(strict(format, R"({"type": "string"})"), true);
    EXPECT_EQ(strict(format, R"({"type": "object", "additionalProperties": {"type": "string"}})"), false);
    EXPECT_EQ(strict(format, R"({"$ref": "#"})"), format != ToolFormat::anthropic);
  }
}

}  // namespace
}  // namespace toolcell
