// Tools that scripts would spell alike.

#include <algorithm>
#include <set>

#include <toolcell/catalog.hpp>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using Declared = std::pair<std::string, std::string>;

/// A server's tool, which answers with its own namespace and name.
Tool served(const Declared& declared) {
  const auto& [name_space, name] = declared;
  return function_tool({.name = name, .name_space = name_space, .remote = true},
                       [answer = name_space + '/' + name](const Json&) { return answer; });
}

class Names : public HostTest {
 protected:
  Session session_with(const std::vector<Declared>& tools, Policy policy = {}) {
    Session session = host.open_session({.policy = std::move(policy)});
    for (const Declared& declared : tools) session.add(served(declared));
    return session;
  }

  /// What each key of `tools` reaches.
  static std::map<std::string, std::string> reached(Session& session) {
    const Observation seen = run(session, R"(const all = {};
      for (const { name } of ALL_TOOLS) all[name] = await tools[name]().catch((error) => error.code);
      text(all))");
    return parse_json(seen.text());
  }

  const std::vector<Declared> alike = {{"", "x y"},      {"", "x.y"},     {"a", "b__c"}, {"a__b", "c"},
                                       {"s", "a-b"},     {"s", "a.b"},    {"s", "a_b"},  {"地图", "取消"},
                                       {"地图", "查询"}, {"天气", "查询"}};
};

TEST_F(Names, NoToolIsLostAndTheKeysAreTheSameInAnyOrder) {
  std::vector<Declared> tools = alike;
  Session first = session_with(tools);
  const std::map<std::string, std::string> expected = reached(first);
  std::set<std::string> answers;
  for (const auto& [key, answer] : expected) answers.insert(answer);
  EXPECT_EQ(answers.size(), tools.size());
  EXPECT_EQ(expected.at("s__a_b"), "s/a_b");
  for (std::size_t turn = 0; turn < 2 * tools.size(); ++turn) {
    std::ranges::rotate(tools, tools.begin() + 1);
    if (turn == tools.size()) std::ranges::reverse(tools);
    Session session = session_with(tools);
    EXPECT_EQ(reached(session), expected);
  }
}

TEST_F(Names, ADirectCallReachesTheToolThatWasDeclaredToTheProvider) {
  std::vector<Declared> tools = alike;
  tools.insert(tools.end(), {{"", std::string(70, 'n')}, {"", "admin.tools.list"}, {"my server", "$get"}});
  Session session = session_with(tools);
  for (const ToolFormat format : {ToolFormat::responses, ToolFormat::anthropic}) {
    std::set<std::string> answers;
    const auto call = [&](const Json& entry, std::string name_space) {
      const Answer answer = session.answer({.name = entry["name"], .name_space = std::move(name_space)});
      if (!answer.is_error()) answers.insert(answer.to_model_items().at(0).content);
    };
    for (const Json& entry : session.model_tools({.format = format, .mixed = true})) {
      if (!entry.contains("tools")) call(entry, "");
      for (const Json& member : entry.value("tools", Json())) call(member, entry["name"]);
    }
    EXPECT_EQ(answers.size(), tools.size());
  }
}

TEST_F(Names, ThePlainSpellingStillReachesAServersFirstToolButNeverAnotherServers) {
  Session session = session_with({{"s", "a.b"}, {"s", "a-b"}, {"m-1", "t"}, {"m.1", "t"}, {"s", "café"}});
  EXPECT_EQ(run(session, "text([await tools.s__a_b(), await tools.s__caf_(), 'm_1__t' in tools])").text(),
            R"(["s/a.b","s/café",false])");
  EXPECT_TRUE(session.remove("s__a.b"));
  EXPECT_EQ(run(session, "text('s__a_b' in tools)").text(), "false");
  EXPECT_EQ(session.call("s__a-b").value.text(), R"("s/a-b")");
}

TEST_F(Names, ARuleAppliesToTheToolThatItNames) {
  const auto allowed = [&](Policy policy) {
    Session session = session_with({{"s", "查询"}, {"s", "取消"}, {"s", "a-b"}, {"s", "a.b"}}, std::move(policy));
    std::set<std::string> answers;
    for (const auto& [key, answer] : reached(session)) answers.insert(answer);
    answers.erase("denied");
    return answers;
  };
  EXPECT_THAT(allowed({.rules = {{.decision = Decision::allow, .tool = "s__查询"}}, .by_default = Decision::deny}),
              ::testing::ElementsAre("s/查询"));
  EXPECT_THAT(allowed({.rules = {{.decision = Decision::deny, .tool = "s__a_b"},
                                 {.decision = Decision::deny, .tool = "*取*"}}}),
              ::testing::ElementsAre("s/查询"));
}

TEST_F(Names, ARuleInAnotherAlphabetMaySpellPunctuationAsScriptsDo) {
  for (const char* tool : {"my_server__删除", "my_server__删*", "my-server__删除"}) {
    Session session = session_with({{"my-server", "删除"}, {"my-server", "查询"}},
                                   {.rules = {{.decision = Decision::deny, .tool = tool}}});
    EXPECT_EQ(session.call("my-server__删除").error.value().code(), "denied") << tool;
    EXPECT_FALSE(session.call("my-server__查询").error) << tool;
  }
}

TEST_F(Names, NoSharedToolIsLostToAClash) {
  host.add(served({"天气", "list"}));
  Session session = host.open_session(
      {.shared_tools = {SharedTools({served({"地图", "list"})}), SharedTools({served({"m-1", "t"})})}});
  session.add(served({"m.1", "t"}));
  std::set<std::string> answers;
  for (const auto& [key, answer] : reached(session)) answers.insert(answer);
  EXPECT_THAT(answers, ::testing::UnorderedElementsAre("天气/list", "地图/list", "m-1/t", "m.1/t"));
}

TEST_F(Names, AToolsFileMayUseAnyAlphabet) {
  const std::vector<ToolSpec> specs = read_tool_list(parse_json(R"([{"name": "查询"}, {"name": "取消"}])")).specs();
  EXPECT_NE(specs.at(0).script_name, specs.at(1).script_name);
  EXPECT_THAT(tool_signature(specs[0]), ::testing::StartsWith("// This is the tool \"查询\".\n"));
}

}  // namespace
}  // namespace toolcell::testing
