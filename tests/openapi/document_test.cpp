#include <toolcell/catalog.hpp>

#include "fixture.hpp"
#include "openapi/yaml.hpp"

namespace toolcell::openapi {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

auto is_refused_for(const std::string& text) { return ThrowsMessage<std::invalid_argument>(HasSubstr(text)); }

std::vector<std::string> tool_names(const OperationList& list) {
  std::vector<std::string> names;
  names.reserve(list.entries.size());
  for (const auto& entry : list.entries) names.push_back(entry.spec.name + (entry.spec.require_approval ? "?" : ""));
  return names;
}

TEST(Yaml, IsReadByTheCoreSchema) {
  EXPECT_EQ(yaml_to_json("200: [1, '1', 1.5, no, true, ~, 2020-01-01, .inf, 1e999]\nnull: |\n  a\n", 1000),
            R"({"200":[1,"1",1.5,"no",true,null,"2020-01-01",".inf","1e999"],"null":"a\n"})");
}

TEST(Yaml, AliasesAndMergeKeysAreExpanded) {
  const Json value =
      parse_json(yaml_to_json("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b], w: *a}", 1000));
  EXPECT_EQ(nlohmann::json(value["c"]), R"({"x": 1, "y": 3, "z": 2, "w": {"x": 1, "y": 1}})"_json);
}

TEST(Yaml, AliasesCannotMultiplyOrContainThemselves) {
  std::string doubling = "a0: &a0 [x]\n";
  for (int i = 1; i < 60; ++i) doubling += concat('a', i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  EXPECT_THAT([&] { yaml_to_json(doubling, 100'000); }, is_refused_for("aliases expand to more than 100000 bytes"));
  EXPECT_THAT([] { yaml_to_json("a: &a\n  b: *a", 100); }, is_refused_for("line 2, column 6: an alias is inside"));
  EXPECT_THAT([] { yaml_to_json(std::string(100'000, '['), 100); }, is_refused_for("line 1"));
}

TEST(Document, ThatCannotBeUsedSaysWhy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\"openapi\":\n oops}", "line 2"},       {"openapi: 3.1.0\npaths:\n  a: [b\nc: d", "line 4"},
      {"swagger: '2.0'", "Swagger 2"},           {"", "not an OpenAPI document"},
      {"openapi: 4.0.0", "must be a version"},   {"openapi: 3.1.0", R"("paths" is missing)"},
      {std::string("\xFF\xFE{\0", 4), "UTF-16"}, {"openapi: 3.1.0\npaths: {/a: {get: {}}}", R"(needs "base_url")"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { read_operations(each.first, {.name = "a"}); }, is_refused_for(each.second));
}

TEST(Document, CannotRedirectACredential) {
  EXPECT_THAT([] { read_yaml("paths: {/a: {get: {}}}", {.headers = {{"X-Key", "k"}}}); },
              is_refused_for(R"(needs "base_url")"));
  const auto list = read_yaml("paths: {/a: {get: {servers: [{url: 'http://other.test'}]}}, '.evil.test/': {get: {}}}",
                              {.base_url = "http://ours.test"});
  ASSERT_EQ(list.entries.size(), 1);
  EXPECT_EQ(list.entries[0].operation.base_url, "http://ours.test");
}

TEST(Document, EveryOperationHasANameAndAllButReadsAsk) {
  EXPECT_THAT(tool_names(read_yaml(R"(paths:
    /pets: {get: {operationId: list}, post: {operationId: list}, summary: no operation}
    /pets/{id}: {head: {}, delete: {operationId: pets/remove}})")),
              ElementsAre("list", "post_pets?", "head_pets_id", "pets/remove?"));
}

TEST(Document, AnOperationThatCannotBeOfferedCostsOnlyItself) {
  const OperationList list = read_yaml(R"(paths:
    /fine: {get: {operationId: fine, responses: {200: {content: {application/json: {schema: {$ref: 'x.yaml#/a'}}}}}}}
    /remote: {get: {parameters: [{$ref: 'https://api.test/p.json'}]}}
    /loop: {get: {parameters: [{$ref: '#/components/parameters/a'}]}}
    /gone: {$ref: '#/nothing'}
    /upload: {put: {requestBody: {content: {application/zip: {}}}}}
components: {parameters: {a: {$ref: '#/components/parameters/a'}}})");
  EXPECT_THAT(tool_names(list), ElementsAre("fine"));
  EXPECT_THAT(list.warnings,
              ElementsAre(AllOf(HasSubstr("GET /fine: a schema allows any value"), HasSubstr("x.yaml#/a")),
                          AllOf(HasSubstr("GET /remote"), HasSubstr("another document")),
                          AllOf(HasSubstr("GET /loop"), HasSubstr(R"(parameters/a" is circular)")),
                          AllOf(HasSubstr("/gone"), HasSubstr("leads nowhere")),
                          AllOf(HasSubstr("PUT /upload"), HasSubstr("application/zip"))));
}

TEST(Document, AToolTakesItsParametersAndBodyButNoCredential) {
  const OperationList list = read_yaml(R"(paths:
    /pets/{id}:
      parameters: [{name: id, in: path, schema: {type: integer}}, {name: page, in: query, schema: {type: string}}]
      put:
        operationId: put
        parameters: [{name: id, in: query}, {name: page, in: query, schema: {type: integer}}, {name: body, in: header},
          {name: Authorization, in: header}, {name: Host, in: header}, {name: x-key, in: header}, {name: key, in: query}]
        requestBody: {required: true, content: {application/xml: {}, application/json: {schema: {$ref: '#/components/schemas/a-pet'}}}}
        responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/a-pet'}}}}, 204: {}, 404: {}}
components:
  securitySchemes: {a: {type: apiKey, in: header, name: X-Key}, b: {type: apiKey, in: query, name: key}}
  schemas:
    a-pet:
      required: [id, example]
      properties: {id: {type: integer, readOnly: true}, example: {type: string, nullable: true, example: x},
                   mother: {$ref: '#/components/schemas/a-pet'}})");
  EXPECT_EQ(
      tool_signature(list.entries.at(0).spec),
      "type api_APet = { example: string | null; id?: number; mother?: api_APet; };\n"
      "declare const tools: { api__put(args: { body: api_APet; body_header?: unknown; id: number; id_query?: unknown; "
      "page?: number; }): Promise<{ data: api_APet | null; headers: { [key: string]: string; }; status: number; }>; "
      "};");
}

TEST(Document, AnInheritedReadOnlyPropertyIsNotRequired) {
  const OperationList list = read_yaml(R"(paths: {/: {post: {requestBody: {content: {application/json: {schema: {
    allOf: [{$ref: '#/components/schemas/base'}, {required: [id, name]}]}}}}}}}
components: {schemas: {base: {properties: {id: {readOnly: true}}}}})");
  EXPECT_EQ(list.entries.at(0).spec.parameters["properties"]["body"]["allOf"][1]["required"], Json::array({"name"}));
}

TEST(Document, ToolsThatAllReachEverySchemaShareThem) {
  Json document{{"openapi", "3.1.0"}};
  for (int i = 0; i < 300; ++i) {
    const Json next{{"$ref", concat("#/components/schemas/s", (i + 1) % 300)}};
    document["components"]["schemas"][concat('s', i)]["properties"] = {{"a", next}, {"b", next}};
    document["paths"][concat("/p", i)]["get"]["responses"]["200"]["content"]["application/json"]["schema"] = next;
  }
  const OperationList list = read_operations(document.dump(), {.name = "api", .base_url = "http://api.test"});
  const ToolSpec& last = list.entries.back().spec;
  EXPECT_EQ(last.definitions, list.entries.front().spec.definitions);
  EXPECT_EQ(last.definitions->size(), 300);
  EXPECT_LT(last.output_schema.dump().size(), 300);
  EXPECT_THAT(describe_tool(last), AllOf(HasSubstr("type api_S0 = { a?: api_S1;"), Not(HasSubstr("api_S200"))));
}

}  // namespace
}  // namespace toolcell::openapi
