#include <algorithm>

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

std::vector<ToolSpec> catalog() {
  return {{.name = "a", .description = "Does a."},
          {.name = "b", .description = "Does\nb.", .defer_loading = true},
          {.name = "c", .name_space = "fees", .name_space_description = "Library fees."},
          {.name = "d", .description = "Does d.", .name_space = "fees", .defer_loading = true},
          {.name = "e", .name_space = "mail", .name_space_description = "Sends\nmail.", .defer_loading = true},
          {.name = "f", .callers = {.script = false}}};
}

TEST(Prompt, DeclaresLoadedToolsAndOnlyListsDeferredOnes) {
  EXPECT_THAT(exec_spec(catalog()).description, EndsWith(R"(added later.

### `a`
Does a.

exec tool declaration:
```ts
declare const tools: { a(args: unknown): Promise<unknown>; };
```

## fees
Library fees.

### `fees__c`
exec tool declaration:
```ts
declare const tools: { fees__c(args: unknown): Promise<unknown>; };
```

## Not declared here
- `b`: Does b.
- `fees__d`: Does d.
- `mail__*`: Sends mail.)"));
}

TEST(Prompt, IsTheSameInEveryOrderOfRegistration) {
  std::vector<ToolSpec> specs = catalog();
  const Json expected = exec_and_wait(specs);
  while (std::ranges::next_permutation(specs, {}, &ToolSpec::name).found) ASSERT_EQ(exec_and_wait(specs), expected);
}

TEST(Prompt, StaysTheSameWhenADeferredNamespaceGrows) {
  std::vector<ToolSpec> specs = catalog();
  specs.push_back({.name = "g", .name_space = "mail", .defer_loading = true});
  EXPECT_EQ(exec_and_wait(specs), exec_and_wait(catalog()));
}

TEST(Prompt, ExecIsFreeformWhereTheProviderAllows) {
  const Json responses = exec_and_wait({});
  EXPECT_EQ(responses[0]["type"], "custom");
  EXPECT_EQ(responses[0]["format"]["syntax"], "lark");
  EXPECT_EQ(responses[1]["name"], "wait");
  const Json code = Json::array({"code"});
  EXPECT_EQ(exec_and_wait({}, {.freeform_exec = false})[0]["parameters"]["required"], code);
  EXPECT_EQ(exec_and_wait({}, {}, ToolFormat::anthropic)[0]["input_schema"]["required"], code);
  EXPECT_EQ(exec_and_wait({}, {}, ToolFormat::mcp)[0]["inputSchema"]["required"], code);
}

TEST(Prompt, TellsOfTheOptionsInForceAndNoOthers) {
  using namespace std::chrono_literals;
  const PromptOptions options{.lenient = true,
                              .tool_search = true,
                              .exec_yield_time = 111ms,
                              .wait_yield_time = 222ms,
                              .max_output_tokens = 333};
  EXPECT_THAT(exec_spec({}, options).description, AllOf(HasSubstr("structuredClone"), HasSubstr("tools.tool_search("),
                                                        HasSubstr("111 ms"), HasSubstr("333 tokens")));
  EXPECT_THAT(wait_spec(options).parameters.dump(), AllOf(HasSubstr("222"), HasSubstr("333")));
  EXPECT_THAT(exec_spec({}).description, AllOf(Not(HasSubstr("structuredClone")), Not(HasSubstr("tool_search")),
                                               Not(HasSubstr("CallToolResult"))));
}

/// Tools of about 300 bytes each.
void add_tools(std::vector<ToolSpec>& specs, const std::string& name_space, int count) {
  for (int i = 0; i < count; ++i)
    specs.push_back(
        {.name = concat("t", i), .description = "Does it.\n" + std::string(200, 'x'), .name_space = name_space});
}

TEST(Prompt, TheRulesTheSearchAndTheServersComeBeforeAClientsCut) {
  std::vector<ToolSpec> specs;
  for (int server = 0; server < 20; ++server) add_tools(specs, concat("mcp__server", server), 10);
  const std::string start = exec_spec(specs, {.lenient = true, .tool_search = true}).description.substr(0, 2048);
  EXPECT_THAT(start, AllOf(HasSubstr("await tools.name("), HasSubstr("text(value)"), HasSubstr("tools.tool_search(")));
  for (int server = 0; server < 20; ++server) EXPECT_THAT(start, HasSubstr(concat("`mcp__server", server, "__*`")));
}

TEST(PromptBudget, DefersTheLargestNamespacesFirst) {
  std::vector<ToolSpec> specs{{.name = "alone"}};
  add_tools(specs, "large", 100);
  add_tools(specs, "medium", 15);
  add_tools(specs, "small", 10);
  const std::string text = exec_spec(specs, {.max_prompt_bytes = 8000}).description;
  EXPECT_THAT(text, AllOf(HasSubstr("alone(args"), HasSubstr("small__t9(args"), Not(HasSubstr("medium__t")),
                          EndsWith("- `large__*`\n- `medium__*`")));
  std::ranges::reverse(specs);
  EXPECT_EQ(exec_spec(specs, {.max_prompt_bytes = 8000}).description, text);
  EXPECT_EQ(exec_spec(specs, {.max_prompt_bytes = 100'000}).description, exec_spec(specs).description);
}

TEST(PromptBudget, HoldsForAnyNumberOfToolsWithoutANamespace) {
  std::vector<ToolSpec> specs{{.name = "exec_command", .description = std::string(600, 'x')}};
  add_tools(specs, "", 1000);
  for (std::size_t budget = 4000; budget < 60'000; budget += 7001) {
    const std::string text = exec_spec(specs, {.max_prompt_bytes = budget}).description;
    EXPECT_LE(text.size(), budget);
    EXPECT_THAT(text, HasSubstr("exec_command(args"));
    EXPECT_THAT(text, budget < 11'500 ? HasSubstr("- and more") : HasSubstr("`t999`"));
  }
}

TEST(Prompt, DeclaresMcpResultsIfAToolGivesThem) {
  const std::vector<ToolSpec> specs{{.name = "a", .returns_mcp_result = true}};
  EXPECT_THAT(exec_spec(specs).description, HasSubstr("type CallToolResult<"));
}

}  // namespace
}  // namespace toolcell
