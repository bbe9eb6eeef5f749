#include <limits>
#include <stdexcept>

#include <gmock/gmock.h>

#include "base/helper_program.hpp"
#include "base/script_name.hpp"
#include "base/tokens.hpp"
#include "base/utf8.hpp"

namespace toolcell {
namespace {

TEST(Utf8, RepairKeepsTheCharacterAfterABadByte) {
  EXPECT_EQ(repair_utf8("caf\xE9s"), "caf\uFFFDs");
  EXPECT_EQ(repair_utf8("ok \xF0\x9F"), "ok \uFFFD");
}

TEST(Utf8, CutsFallBetweenCharacters) {
  EXPECT_EQ(utf8_head("a日本", 5), "a日");
  EXPECT_EQ(utf8_tail("日本a", 5), "本a");
}

TEST(Tokens, CutMiddleKeepsBothEnds) {
  EXPECT_EQ(cut_middle("0123456789", 2), "0123…1 tokens truncated…6789");
  EXPECT_EQ(cut_middle("01234567", 2), "01234567");
  EXPECT_EQ(cut_middle("01234567", std::numeric_limits<std::size_t>::max()), "01234567");
}

TEST(ScriptName, ReplacesEachCharacterThatIsNotAllowed) {
  EXPECT_EQ(script_name("9lives-é$2"), "_lives__$2");
  EXPECT_EQ(script_name(""), "_");
  EXPECT_EQ(qualified_name("billing", "fee"), "billing__fee");
  EXPECT_EQ(qualified_name("mcp__git__", "log"), "mcp__git__log");
}

TEST(HelperProgram, AMissingOneNamesThePathTried) {
  EXPECT_THAT([] { find_helper_program("toolcell-worker", "/nowhere"); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("/nowhere/toolcell-worker")));
}

}  // namespace
}  // namespace toolcell
