#include <gmock/gmock.h>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::HasSubstr;

std::string printed_last(const std::string& source, bool lenient = true) {
  return outcome_of(source, {.lenient = lenient, .typescript = TypeScript::fallback, .print_last_expression = true});
}

TEST(LastExpression, IsPrinted) {
  for (const std::string source :
       {"42", "const a = 6; a * 7;", "const a = 6\na * 7 // Why.", "(async () => { return 42 })()",
        "await tools.echo(42)", "tools.echo(42)", "async function main() { return tools.echo(42) }\nmain()",
        "for (const a of []) {}\n[42][0]", "const a = 40\n  + 1\na\n  + 1", "const a: number = 42;\na as number",
        "if (0) {} else {}\n(42)", "`${'4'}\n2`.replace(/\\n/, '')", "do {} while (0)\n42"}) {
    EXPECT_EQ(printed_last(source), "42") << source;
    EXPECT_EQ(printed_last(source, false), "42") << source;
  }
  EXPECT_EQ(printed_last("const a = 1;\n{ a, b: 2 }"), R"({"a":1,"b":2})");
  EXPECT_EQ(printed_last("```js\n42\n```"), "42");
}

TEST(LastExpression, IsPrintedAfterOtherOutputUnlessItIsThereForItsEffect) {
  EXPECT_EQ(printed_last("const rows = [1]; console.log('n'); ({ rows })"), "n\n{\"rows\":[1]}");
  EXPECT_EQ(printed_last("text('done'); await tools.echo('cleaned up')"), "done");
  EXPECT_EQ(printed_last("const rows = []; text('done'); rows.push(1)"), "done");
}

TEST(LastExpression, ChangesNoOtherScript) {
  for (const std::string source :
       {"let a; a = 1", "let a = 0; a++", "if (false)\n  [1].map(text)",
        "for (const a of [1, 2])\n  tools.echo(a), text(a)", "setTimeout(() => text('late'))", "export default 1; 2",
        "{ const a = 1 }", "const f = text\n(1)", "return 1", "() => 1", "if (1) /`/.test(''); text(`;\nx`)",
        "import 'fs'; 1", "1 +", "undefined"}) {
    EXPECT_EQ(printed_last(source), outcome_of(source, {.lenient = true})) << source;
  }
}

TEST(LastExpression, KeepsThePlacesOfErrors) {
  for (const std::string source : {"const a = null; a.x", "const f = () => null.x; [1].map(f)", "await tools.fail()"}) {
    const Observation seen = run(source, {.print_last_expression = true});
    EXPECT_EQ(seen.error, run(source).error);
    EXPECT_EQ(seen.notes, run(source).notes);
  }
  EXPECT_THAT(run("(await tools.echo({ a: 1 })).b", {.print_last_expression = true}).notes_text(),
              HasSubstr("gave { a: number }"));
}

}  // namespace
}  // namespace toolcell::testing
