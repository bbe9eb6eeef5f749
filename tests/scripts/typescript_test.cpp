#include <gmock/gmock.h>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const Setting stripping{.typescript = TypeScript::fallback};

TEST(TypeScript, RunsWithItsTypesStripped) {
  for (const std::string source : {
           "interface Row { id: number }\nconst rows: Row[] = [{ id: 1 }];\ntext((rows[0]!.id as number) + 1)",
           "const f = <T,>(a: T, b?: T)\n  : T => a; text(f<number>(2))",
           "abstract class A<T> { private a: number = 2; abstract f(): T; get b(): number { return this.a } }\n"
           "class B extends A<1> implements I { override f() { return 1 as const } } text(new B().b)",
           "type N = { [K in 'a']: `${K}` };\nconst ok = true; text(ok ? (2 satisfies number) : (x: N) => x)",
           "import type { Row } from './rows'; declare const a: Row; text(await tools.echo(2) as number)",
           "function f(a: 1): 2;\nfunction f(a: any) { return new Map<string, number>([['a: b', 2]]).get('a: b') } "
           "text(f(1))",
           "\ufeffconst s: '🙂é' = '🙂';\r\ntext(s.length)",
       }) {
    EXPECT_EQ(outcome_of(source, stripping), "2") << source;
  }
}

TEST(TypeScript, TakesTheFormsOfLenientMode) {
  for (const std::string source :
       {"```ts\nconst n: number = 2; text(n)\n```", "const n: number = await tools.echo(2); return n",
        "async (): Promise<number> => 2", "async function (a?: 1): Promise<number> { return 2 }"}) {
    EXPECT_EQ(outcome_of(source, {.lenient = true, .typescript = TypeScript::fallback}), "2") << source;
  }
  EXPECT_EQ(outcome_of("const n: number = 2; return n", stripping), "! SyntaxError: Illegal return statement");
}

TEST(TypeScript, ErrorsPointAtTheSourceAsItWasSent) {
  const Observation seen = run("type N = number;\nconst é: '🙂' = (null as any).x;", stripping);
  EXPECT_EQ(seen.error, run("\nconst é       = (null       ).x;").error);
  EXPECT_THAT(seen.notes_text(), HasSubstr("line 2, column 31:\nconst é: '🙂' = (null as any).x;\n"));
}

TEST(TypeScript, ASyntaxErrorIsReportedWhereItIsAndNotAtTheFirstType) {
  const Observation seen = run("const a: number = 1;\n\tconst 日本 = ;", stripping);
  EXPECT_EQ(seen.cause, Cause::syntax);
  EXPECT_THAT(seen.notes_text(), StartsWith("[toolcell] At line 2, column 13:"));
  EXPECT_THAT(run("const a: string = `${PORT:-80}`", stripping).notes_text(), HasSubstr("${PORT...} is JavaScript"));
}

TEST(TypeScript, LeavesJavaScriptAndItsErrorsAlone) {
  for (const std::string source :
       {"const a = 1, b = 2; text(a < b > (0))", "text(a b)", "const x = ;", "git status", "`${PORT:-80}`",
        "await tools.run({ cmd: 'ls' );", "text('a", "if (1) {", "let a; let a", "const { a };"}) {
    EXPECT_EQ(outcome_of(source, stripping), outcome_of(source)) << source;
  }
}

TEST(TypeScript, IsStrippedWithoutAskingIfTheSettingSaysSo) {
  const std::string source = "text(new Set<string>(['a']).size)";
  EXPECT_EQ(outcome_of(source, {.typescript = TypeScript::always}), "1");
  EXPECT_THAT(run(source, stripping).notes_text(), HasSubstr("<string…>( was read as a comparison"));
}

TEST(TypeScript, SyntaxThatCannotBeStrippedIsRefusedByName) {
  for (const auto& [source, name] : std::vector<std::pair<std::string, std::string>>{
           {"enum Kind { a }", "enum"},
           {"namespace A { export const a = 1 }", "namespace"},
           {"class A { constructor(private a: number) {} }", "parameter property"},
           {"const a = <any>1", "type assertions"}}) {
    const Observation seen = run("text('ran');\n" + source, stripping);
    EXPECT_THAT(seen.error, AllOf(StartsWith("SyntaxError: "), HasSubstr(name)));
    EXPECT_THAT(seen.notes_text(), AllOf(HasSubstr("At line 2"), HasSubstr("None of the script ran")));
  }
}

TEST(TypeScript, GivesAScriptNothingMore) {
  const std::string probe = "text([typeof WebAssembly, Reflect.ownKeys(globalThis), Math.random.length]";
  EXPECT_EQ(outcome_of(probe + " as any)", stripping), outcome_of(probe + ")"));
}

TEST(TypeScript, IsStrippedWithinTheCellsLimits) {
  const Setting small{.typescript = TypeScript::fallback, .limits = {.memory_bytes = least_memory_bytes}};
  EXPECT_EQ(outcome_of("text(1 as number)", small), "1");
  std::string large = "const a: number[] = [";
  for (int i = 0; i < 1'000'000; ++i) large += "1,";
  for (const std::string& source : {large + "]", "const a: 1 = " + std::string(5000, '(')}) {
    const Observation seen = run(source, small);
    EXPECT_EQ(seen.cause, Cause::syntax);
    EXPECT_THAT(seen.notes_text(), HasSubstr("too large or too deeply nested to strip"));
  }
  EXPECT_EQ(outcome_of("const a: string = '" + std::string(1'000'000, 'x') + "'; text(a.length)", stripping),
            "1000000");
}

}  // namespace
}  // namespace toolcell::testing
