#include "protocol/long_integers.hpp"

#include <random>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// `get` gives the JSON, and `spell` gives back the text of its argument.
Setting receiving(const std::string& json) {
  const auto spell = [](const std::string& arguments) { return JsonText(Json(arguments)).release(); };
  return {.tools = {{"get", giving(json)}, {"spell", spell}}};
}

std::string passed_on(const std::string& json, const std::string& argument) {
  return outcome_of("const r = await tools.get(); text(await tools.spell(" + argument + "))", receiving(json));
}

TEST(LongIntegers, AreFoundWhereverTheyStand) {
  std::mt19937 random(16);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    std::vector<std::string> planted;
    for (int piece = 0; piece < 4; ++piece) {
      const std::string digits(random() % 20, '9');
      if (digits.size() >= 16) planted.push_back(digits);
      text += digits + std::string(1 + random() % 18, ' ');
    }
    std::vector<std::string> found;
    for (auto one = protocol::find_long_integer(text); one; one = protocol::find_long_integer(text, one->end())) {
      found.emplace_back(one->digits);
    }
    ASSERT_EQ(found, planted) << text;
  }
  EXPECT_FALSE(protocol::find_long_integer("0.12345678901234567890 9007199254740991 12345678901234567890.5"));
}

TEST(LongIntegers, ReachAToolWithTheirDigits) {
  const std::string id = "725653563933458433";
  EXPECT_EQ(passed_on(R"({"id":)" + id + "}", "r"), R"({"id":)" + id + "}");
  EXPECT_EQ(passed_on("[-" + id + ",18446744073709551615]", "r"), "[-" + id + ",18446744073709551615]");
  EXPECT_EQ(passed_on(id, "`/users/${r}`"), "\"/users/" + id + '"');
  EXPECT_EQ(passed_on(id, "BigInt(r).toString()"), '"' + id + '"');
  EXPECT_EQ(passed_on(R"("{\"id\": )" + id + R"(}")", "[JSON.parse(r).id, String(JSON.parse(r).id)]"),
            '[' + id + ",\"" + id + "\"]");
  EXPECT_EQ(passed_on('"' + id + '"', "Number(r)"), id);
  EXPECT_EQ(passed_on("0", id), id);
  EXPECT_EQ(run_all({"store('id', await tools.get())", "text(await tools.spell(load('id')))"}, receiving(id)).text(),
            id);
  EXPECT_THAT(run("await tools.spell(await tools.get()); text(1)", receiving(id)).notes_text(),
              HasSubstr("was passed on exactly, but arithmetic on it is not exact"));
}

TEST(LongIntegers, ThatCannotBeToldApartAreRefusedWithAdvice) {
  const std::string ids = "[725653563933458433,725653563933458400]";
  for (const std::string argument : {"r[0]", "r[1]", "`${r[0]}`"}) {
    EXPECT_THAT(passed_on(ids, argument),
                AllOf(HasSubstr("! 725653563933458400 is rounded"), HasSubstr("JSON.rawJSON")));
  }
  const std::string failing = "await tools.spell(await tools.get())";
  EXPECT_THAT(run(failing, receiving(ids)).notes_text(), HasSubstr(R"(load("@1.1.exact") has them as strings)"));
  EXPECT_EQ(
      run_all({failing, R"(text(await tools.spell(load("@1.1.exact").map(JSON.rawJSON))))"}, receiving(ids)).text(),
      ids);
  EXPECT_THAT(passed_on("123456789012345678901234", "r"), HasSubstr("more than 64 bits"));
}

TEST(LongIntegers, ThatLostNothingAreLeftAlone) {
  const std::string ids = R"(["725653563933458400","725653563933458401"])";
  EXPECT_EQ(passed_on(ids, "r"), ids);
  EXPECT_EQ(passed_on(R"("725653563933458401")", "String(BigInt(r) - 1n)"), R"("725653563933458400")");
  EXPECT_EQ(passed_on(R"("725653563933458400 725653563933458401")", "r"), R"("725653563933458400 725653563933458401")");
  EXPECT_EQ(passed_on("1700000000000000000", "[r, r + 1e9, 1e300]"),
            "[1700000000000000000,1700000001000000000,1e+300]");
  EXPECT_THAT(run("text(await tools.get())", receiving(ids)).notes, IsEmpty());
}

TEST(QuotingLongIntegers, LeavesThePartsOfOtherNumbersAlone) {
  const std::string others =
      "[9007199254740993E+1,9007199254740993.5,0.9007199254740993,0e9007199254740993,"
      "1e-9007199254740993,1E+9007199254740993,";
  EXPECT_EQ(protocol::with_long_integers_quoted(others + "-9007199254740993]"), others + R"("-9007199254740993"])");
}

/// A result with 20,000 long integers, which start at `first`. It takes about 0.4 MiB to remember.
std::string many_ids(std::uint64_t first, std::string_view quote = "") {
  std::string ids = "[";
  for (std::uint64_t n = 0; n < 20'000; ++n)
    ids.append(quote).append(std::to_string(first + n * 1000)).append(quote).append(",");
  ids.back() = ']';
  return ids;
}

/// What becomes of the first id of ten such results when it is passed on, with room to remember 1 MiB.
std::string after_ten_results(std::uint64_t first, std::uint64_t step, std::string_view quote = "") {
  const auto next_page = [=](const std::string& page) { return many_ids(first + std::stoull(page) * step, quote); };
  const auto as_text = [](const std::string& json) { return json.starts_with('"') ? json : '"' + json + '"'; };
  return run(R"(const [id] = await tools.get(0);
                for (let page = 1; page < 10; ++page) await tools.get(page);
                try { text(await tools.as_text(id)); } catch (e) { text(e.code); })",
             {.tools = {{"get", next_page}, {"as_text", as_text}}, .limits = {.value_bytes = 4 * mebibyte}})
      .text();
}

TEST(LongIntegers, AreRememberedInBoundedRoomAndNeverPassedOnWrongly) {
  EXPECT_EQ(after_ten_results(725653563933458401, 0), "725653563933458401");
  EXPECT_EQ(after_ten_results(725653563933458401, 100'000'000), "limit");
  EXPECT_EQ(after_ten_results(725653563933458400, 100'000'000, "\""), "725653563933458400");
}

TEST(LongIntegers, InAnErrorMessageAreNotSaidToBeKept) {
  const auto refuse = [](const std::string&) -> std::string { throw ToolError("no order 9007199254740993"); };
  EXPECT_EQ(run("await tools.get().catch(() => {}); text(9007199254740993)", {.tools = {{"get", refuse}}}).notes_text(),
            "[toolcell] A number rounds integers beyond 2^53, so the script printed 9007199254740992 for "
            "9007199254740993.");
}

TEST(LongIntegers, PrintAsJsonParseReadsThemButWithANote) {
  const Observation seen = run("text(await tools.get())", receiving("9007199254740993"));
  EXPECT_EQ(seen.text(), "9007199254740992");
  EXPECT_THAT(seen.notes_text(), HasSubstr("printed 9007199254740992 for 9007199254740993."));
  EXPECT_THAT(run("text(JSON.parse(await tools.get()))", receiving(R"("[9007199254740993]")")).notes_text(),
              HasSubstr("{ source }"));
}

}  // namespace
}  // namespace toolcell::testing
