#include <random>

#include <gmock/gmock.h>

#include "cells/json_shape.hpp"
#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string shape_of(const std::string& json, std::size_t max_bytes = 500) {
  return cells::JsonShape(json).to_typescript(max_bytes);
}

std::string note_for(const std::string& json, const std::string& use) {
  return run("const r = await tools.get(); " + use, {.tools = {{"get", giving(json)}}}).notes_text();
}

TEST(Shapes, AreTypeScriptTypes) {
  EXPECT_EQ(shape_of(R"({"data": {"orders": [{"id": 1, "total_cents": 5}], "next": null}})"),
            "{ data: { orders: { id: number; total_cents: number }[]; next: null } }");
  EXPECT_EQ(shape_of(R"([{"a": 1, "b": "]\"}"}, {"a": null}, true])"),
            "({ a: number | null; b?: string } | boolean)[]");
  EXPECT_EQ(shape_of(R"({"content-type": [], "1": {}, "isError": true})"),
            R"({ "content-type": []; "1": {}; isError: true })");
  EXPECT_EQ(shape_of("-1.5e3"), "number");
}

TEST(Shapes, ShowFewerLevelsToFit) {
  const std::string json = R"({"page": {"rows": [{"a_very_long_name": 1, "another_long_name": 2}]}, "next": "x"})";
  EXPECT_EQ(shape_of(json, 50), "{ page: { rows: {…}[] }; next: string }");
}

TEST(Shapes, SeePastALongArrayAndSayWhereTheyStopped) {
  std::string rows;
  for (int i = 0; i < 10'000; ++i) rows += R"({"id":1},)";
  EXPECT_EQ(shape_of(R"({"rows":[)" + rows + R"({"id":2}],"next":1})"), "{ rows: { id: number }[]; next: number }");
  EXPECT_EQ(shape_of(R"({"blob":")" + std::string(1 << 20, 'x') + R"(","next":1})"), "{ blob: string; … }");
}

TEST(Shapes, TakeAnyText) {
  std::mt19937 random(16);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto size = random() % 30; size > 0; --size) text += R"({}[]",:\u1tn )"[random() % 13];
    EXPECT_LE(shape_of(text, 40).size(), 43) << text;
  }
  EXPECT_THAT(shape_of(std::string(100'000, '[')), HasSubstr("unknown[][]"));
}

TEST(Shapes, FollowAThrowOrAMissingValue) {
  const std::string json = R"({"data": {"total_cents": 5}})";
  for (const std::string use : {"r.orders.map(String)", "text(r.orders)", "text({ total: r.total })",
                                "text(`${r.total} cents`)", "text(r.total * 2)", "text(`${r.data}`)", ""}) {
    EXPECT_THAT(note_for(json, use), HasSubstr("#1 get gave { data: { total_cents: number } }")) << use;
  }
}

TEST(Shapes, StayAwayWhenNothingIsMissing) {
  EXPECT_THAT(note_for(R"({"output": "undefined reference to main"})", "text(r.output)"), IsEmpty());
  EXPECT_THAT(note_for("1", "text('was undefined'); text(new Error('x'))"), IsEmpty());
  EXPECT_THAT(run("text(undefined)").notes, IsEmpty());
}

TEST(Shapes, SayHowToParseJsonInAString) {
  EXPECT_THAT(note_for(R"("{\"data\": [1]}\n")", "text(r.data)"),
              HasSubstr(R"(a string that holds JSON: JSON.parse(load("@1.1")) is { data: number[] })"));
  EXPECT_THAT(
      note_for(R"({"content": [{"type": "text", "text": "Found:"}, {"type": "text", "text": "[{\"id\": 1}]"}]})",
               "r.map(String)"),
      HasSubstr(R"(JSON.parse(load("@1.1").content[1].text) is { id: number }[])"));
  EXPECT_THAT(note_for(R"("[INFO] {done}")", "text(r.data)"), AllOf(HasSubstr("gave string"), Not(HasSubstr("JSON"))));
}

TEST(Shapes, AreGivenOnceForResultsThatLookAlike) {
  const std::string notes = run("const all = await Promise.all([{ a: 1 }, { error: 'x' }, { a: 2 }].map(tools.echo)); "
                                "all.map((r) => r.a.toFixed())")
                                .notes_text();
  EXPECT_THAT(notes, AllOf(HasSubstr("#3 echo gave { a: number }\n#2 echo gave { error: string }"),
                           Not(HasSubstr("#1 echo gave"))));
}

}  // namespace
}  // namespace toolcell::testing
