#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_text_scan.hpp"

namespace toolcell {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(ParseJson, KeepsTheOrderOfKeysAndTheLastOfARepeatedOne) {
  EXPECT_EQ(parse_json(R"({"z":1,"a":[2,{"b":null}],"z":3.5})").dump(), R"({"z":3.5,"a":[2,{"b":null}]})");
}

TEST(ParseJson, ReadsAnObjectWithManyKeys) {
  std::string text = "{";
  for (int i = 0; i < 200'000; ++i) text += concat("\"k", i, "\":", i, ",");
  const Json object = parse_json(text + R"("k0":"again"})");
  EXPECT_EQ(object.size(), 200'000);
  EXPECT_EQ(object.front(), "again");
  EXPECT_EQ(object.back(), 199'999);
}

TEST(ParseJson, NamesThePlaceOfAnError) {
  EXPECT_THAT([] { parse_json("[1,\n  oops]"); }, ThrowsMessage<std::invalid_argument>(HasSubstr("line 2, column 3")));
}

TEST(ParseJson, RefusesNestingPastTheLimit) {
  EXPECT_EQ(parse_json("[[1]]", {.max_depth = 2}).dump(), "[[1]]");
  EXPECT_THAT([] { parse_json("[[[1]]]", {.max_depth = 2}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("more than 2 levels")));
}

TEST(ParseJson, RelaxedSyntaxTakesWhatPeopleType) {
  const std::string text = "\xEF\xBB\xBF// it's \"odd\r\n{\"a\": [1, /* ], */ ], \"b\": \",]//\", // last\n}";
  EXPECT_EQ(parse_json(text, {.relaxed = true}).dump(), R"({"a":[1],"b":",]//"})");
  EXPECT_THROW(parse_json(text), std::invalid_argument);
  EXPECT_THROW(parse_json("[,]", {.relaxed = true}), std::invalid_argument);
}

TEST(ParseJson, ReadsAndPrintsAsNlohmannDoes) {
  const std::string long_text =
      concat('"', std::string(5000, 'x'), R"(\n\"\\é\ud83d\ude00\u001f\u007f/)", std::string(5000, 'y'), '"');
  for (const std::string& text : std::vector<std::string>{
           "0", "-1", "0.1", "-0.0", "1e21", "2.2250738585072011e-308", "9007199254740993", "18446744073709551615",
           "18446744073709551616", "-9223372036854775808", "-9223372036854775809", R"({"":[[],{},true,false,null]})",
           long_text, concat('{', long_text, ':', long_text, '}')}) {
    const Json expected = Json::parse(text);
    EXPECT_EQ(parse_json(text).type(), expected.type()) << text;
    EXPECT_EQ(JsonText(parse_json(text)).text(), expected.dump());
  }
  for (const char* text : {"", "1e999", "01", "1 2", "[1,]", R"("\ud83d")", R"("\ude00")", "\"\xC0\x80\"", "\"\n\""})
    EXPECT_THROW(parse_json(text), std::invalid_argument) << text;
}

TEST(JsonFault, IsFoundInANumberThatCouldNotBeParsed) {
  EXPECT_TRUE(json_fault("[1e999]", 1));
  EXPECT_FALSE(json_fault("[1e308, 1e-999, 0e999, 123456789012345678901234567890]", 1));
}

TEST(JsonText, PrintsAStringOfAnyLengthWhole) {
  for (const std::string_view unit : {"x", "\x1f", "\"", "€"}) {
    for (std::string text; text.size() < 1600; text += unit) ASSERT_EQ(JsonText(Json(text)).text(), Json(text).dump());
  }
}

TEST(JsonText, RepairsStringsThatAreNotUtf8) {
  EXPECT_EQ(JsonText(Json("a\xFF")).text(), "\"a\uFFFD\"");
  EXPECT_EQ(JsonText(Json::array({"longer than a word \xE2\x82", 1})).text(), "[\"longer than a word \uFFFD\",1]");
}

TEST(JsonTextScan, CountsLevelsOutsideStrings) {
  EXPECT_FALSE(is_nested_deeper_than(R"([{"a":"[[\"[["},{"b\\":1}])", 2));
  EXPECT_TRUE(is_nested_deeper_than(R"([{"b\\":[]}])", 2));
}

/// A random value whose strings are full of what a scan must pass over, and how a scan should measure it.
struct Sample {
  Json value;
  std::size_t depth = 0;
  std::size_t commas_and_openings = 0;
};

Sample random_sample(std::mt19937& random, int levels) {
  const auto text = [&] {
    std::string made(random() % (random() % 4 == 0 ? 150 : 8), ' ');
    const std::string_view letters = random() % 2 == 0 ? R"("\[]{},:)" : "ab[]{},";
    for (char& letter : made) letter = letters[random() % letters.size()];
    return made;
  };
  if (levels == 0 || random() % 4 == 0) return {random() % 3 == 0 ? Json(random()) : Json(text())};
  Sample sample{random() % 2 == 0 ? Json::array() : Json::object(), 1, 1};
  for (auto left = random() % 6; left > 0; --left) {
    Sample inner = random_sample(random, levels - 1);
    sample.depth = std::max(sample.depth, inner.depth + 1);
    sample.commas_and_openings += inner.commas_and_openings + (sample.value.empty() ? 0 : 1);
    (sample.value.is_array() ? sample.value.emplace_back() : sample.value[concat(text(), left)]) = inner.value;
  }
  return sample;
}

TEST(JsonTextScan, AgreesWithTheParsedValueWhereverStringsAndEscapesFall) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int round = 0; round < 1000; ++round) {
    const Sample sample = random_sample(random, 4);
    const std::string text = sample.value.dump(round % 3 - 1);
    ASSERT_EQ(count_values(text), sample.commas_and_openings + 1) << text;
    ASSERT_FALSE(is_nested_deeper_than(text, sample.depth)) << text;
    ASSERT_TRUE(is_nested_deeper_than('[' + text, sample.depth)) << text;
    const std::string object = concat(R"({"first":)", text, R"( , "last": )", text, '}');
    ASSERT_EQ(member_text(object, "last"), text);
    ASSERT_EQ(member_text(object.substr(0, object.size() - 1), "last"), "");
  }
}

TEST(JsonTextScan, ReplacesAMemberOrKeepsItAlone) {
  std::string object = R"({"a":0,"b":[1],"c":2})";
  EXPECT_EQ(with_part_replaced(object, member_text(object, "b"), "null"), R"({"a":0,"b":null,"c":2})");
  narrow_to(object, member_text(object, "b"));
  EXPECT_EQ(object, "[1]");
}

TEST(JsonTextScan, ReplacesOnlyLoneSurrogates) {
  std::string json = R"("\ud83d \\ud83d \ud7ff \uDC00 \ud83d\uDE00")";
  replace_lone_surrogate_escapes(json);
  EXPECT_EQ(json, R"("\ufffd \\ud83d \ud7ff \ufffd \ud83d\uDE00")");
}

}  // namespace
}  // namespace toolcell
