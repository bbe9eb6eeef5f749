// What a person at a terminal sees of a server, and says to it.

#include "cli/form.hpp"
#include "fixture.hpp"
#include "support/program.hpp"

namespace toolcell::testing {
namespace {

class Terminal : public ::testing::Test {
 protected:
  Program run(const std::string& script) {
    const std::vector<std::string>& command = fake.program().command;
    const Json server = {{"command", command.front()}, {"args", std::vector(command.begin() + 1, command.end())}};
    fake.folder.write("mcp.json", JsonText(Json{{"fake", server}}).text());
    return {toolcell({"run", "--mcp-config", "mcp.json", "-e", script}), fake.folder.path(), "", true};
  }

  FakeServer fake;
};

TEST_F(Terminal, APersonFillsInOrDeclinesAServersForm) {
  Program program = run("for (const _ of [1, 2]) text((await tools.mcp__fake__ask()).content[0].text)");
  program.await_on_screen("The MCP server `fake` asks: Which colour?");
  program.type("y\nteal\nmany\n");
  program.await_on_screen("(expected integer");
  program.type("\nn\n");
  EXPECT_EQ(program.finish().out, R"({"action":"accept","content":{"colour":"teal","count":3}}
{"action":"decline"}
)");
}

TEST_F(Terminal, TheStatusLineHasAServersProgress) {
  Program program = run("await tools.mcp__fake__halfway()");
  program.await_on_screen("50% sorting");
  program.type("\x03");
  EXPECT_EQ(program.finish().code, 130);
}

TEST(FormField, TakesEachKindOfReply) {
  const auto fields = cli::FormField::all_of(parse_json(R"({"required": ["agree"], "properties": {
    "agree": {"type": "boolean"},
    "price": {"type": "number", "minimum": 1},
    "code": {"type": "string"},
    "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
    "extras": {"type": "array", "items": {"enum": ["ham", "egg"]}}}})"));
  const auto value = [&](std::size_t position, const char* reply) {
    return JsonText(fields.at(position).value_of(reply).value_or("left out")).release();
  };
  EXPECT_EQ(value(0, "No"), "false");
  EXPECT_THROW(value(0, ""), std::invalid_argument);
  EXPECT_EQ(value(1, "1.5"), "1.5");
  EXPECT_EQ(value(1, ""), R"("left out")");
  EXPECT_THROW(value(1, "0"), std::invalid_argument);
  EXPECT_EQ(value(2, "007"), R"("007")");
  EXPECT_EQ(fields.at(3).prompt(), "size\n  1. Small\n  2. Large\nA number: ");
  EXPECT_EQ(value(3, "2"), R"("l")");
  EXPECT_THROW(value(3, "3"), std::invalid_argument);
  EXPECT_EQ(value(4, "2, ham"), R"(["egg","ham"])");
}

}  // namespace
}  // namespace toolcell::testing
