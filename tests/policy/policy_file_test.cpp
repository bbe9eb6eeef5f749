#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include <toolcell/policy.hpp>

#include "support/scratch_folder.hpp"

namespace toolcell {
namespace {

Policy read(std::string_view text) {
  const testing::ScratchFolder folder;
  return read_policy_file(folder.write("policy.json", text));
}

void expect_refusal(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { read(text); },
              ::testing::ThrowsMessage<std::invalid_argument>(::testing::HasSubstr("policy.json: " + message)))
      << text;
}

TEST(PolicyFile, IsReadAsPeopleSaveIt) {
  const Policy expected{.rules = {{.decision = Decision::ask, .command = {"git", "a b"}, .reason = "why"},
                                  {.decision = Decision::allow, .command = {"npm", "i"}, .outside_sandbox = true},
                                  {.decision = Decision::deny, .tool = "apply_*", .path = "a/**/b"}},
                        .by_default = Decision::deny};
  EXPECT_EQ(read("\xEF\xBB\xBF// ours\r\n{\r\n"
                 R"("default": "deny", /* strict */ "rules": [
                   {"decision": "ask", "command": "git 'a b'", "reason": "why",},
                   {"decision": "allow", "command": ["npm", "i"], "outside_sandbox": true},
                   {"decision": "deny", "tool": "apply_*", "path": "a/**/b"}, // last
                 ],})"),
            expected);
  EXPECT_EQ(read("{}"), Policy{});
}

TEST(PolicyFile, NamesTheRuleAndFieldOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"("decision": "deny", "comand": "rm")", R"("comand": unknown field)"},
      {R"("decision": "block", "tool": "a")", R"("decision": expected "allow", "ask" or "deny", got "block")"},
      {R"("decision": "deny", "tool": ["a"])", R"("tool": expected a string)"},
      {R"("decision": "deny", "tool": "a ")", R"("tool": "a " starts or ends with a space)"},
      {R"("decision": "deny", "tool": "tools.a")", R"("tool": write the name without)"},
      {R"("decision": "deny", "command": "rm *")", R"("command": expected the first words)"},
      {R"("decision": "deny", "command": ["git push", "rm"])", R"("command": a list holds one command)"},
      {R"("decision": "deny", "command": "git\u00a0push")", R"("command": "git\u00a0push" has an invisible)"},
      {R"("decision": "deny", "command": [])", R"("command": expected a string or a list)"},
      {R"("decision": "deny", "path": "~/.ssh")", R"("path": expected a path within)"},
      {R"("decision": "deny", "command": "rm", "path": "a")", R"("command" and "path" need a rule each)"},
      {R"("decision": "ask", "tool": "a", "outside_sandbox": true)", R"("outside_sandbox" is for allow rules)"},
      {R"("decision": "deny")", "needs a"},
      {R"("tool": "a")", R"("decision" is missing)"},
  };
  for (const auto& [fields, message] : mistakes)
    expect_refusal(R"({"rules": [{"decision": "ask", "tool": "a"}, {)" + fields + "}]}", "rule 2: " + message);
}

TEST(PolicyFile, RefusesWhatIsNotAPolicy) {
  expect_refusal("", "parse error at line 1");
  expect_refusal("[]", "expected an object");
  expect_refusal(R"({"rule": []})", R"("rule": unknown field)");
  expect_refusal(R"({"rules": {}})", R"("rules": expected an array)");
  expect_refusal(R"({"rules": [], "rules": []})", R"("rules" is given twice)");
  expect_refusal(R"({"default": "ask", "rules": [{"tool": "a"}, {"command": "rm", "command": "dd"}]})",
                 R"("command" is given twice in .rules[1])");
  EXPECT_THROW(read(std::string(2'000'000, ' ')), std::system_error);
}

}  // namespace
}  // namespace toolcell
