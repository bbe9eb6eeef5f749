#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <toolcell/catalog.hpp>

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

TEST(Prompt, DeclaresMcpResultsIfAToolGivesThem) {
  const std::vector<ToolSpec> specs{{.name = "a", .returns_mcp_result = true}};
  EXPECT_THAT(exec_spec(specs).description, HasSubstr("type CallToolResult<"));
}

}  // namespace
}  // namespace toolcell
