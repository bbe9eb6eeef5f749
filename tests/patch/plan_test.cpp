#include <gmock/gmock.h>

#include "fixtures.hpp"

namespace toolcell::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

/// The file after the patch, or the failure.
std::string outcome(const Patch& patch, const std::string& file) {
  std::string after;
  const auto failure = failure_of([&] { after = plan_in_memory(patch, {{"f", file}}).changes.at(0).after; });
  return failure == "no failure" ? after : failure;
}

std::string by_envelope(const std::string& file, std::string_view hunks) {
  return outcome(envelope(concat("*** Update File: f\n", hunks)), file);
}

std::string by_operation(const std::string& file, std::string_view diff) {
  return outcome(PatchOperation{.path = "f", .diff = diff}, file);
}

TEST(PatchSyntax, AcceptsWrappersThatModelsAdd) {
  const auto patch = envelope("*** Update File: f\n-a\n+b\n");
  for (const std::string opening : {"<<EOF", "<<'EOF'", "<<\"EOF\""}) {
    EXPECT_EQ(outcome(concat(opening, '\n', patch, "EOF\n"), "a\n"), "b\n");
  }
  EXPECT_EQ(outcome("\uFEFF" + patch, "a\n"), "b\n");
  EXPECT_EQ(outcome(envelope("*** Environment ID: one\n*** Update File: f\n-a\n+b\n"), "a\n"), "b\n");
}

TEST(PatchSyntax, NamesTheLineThatIsWrong) {
  EXPECT_THAT(by_envelope("a\n", "@@ a\n@@ b\n+c\n"),
              HasSubstr("line 4, Unexpected line found in update hunk: '@@ b'"));
  EXPECT_THAT(by_envelope("a\n", "@@a\n+c\n"), HasSubstr("line 3, Unexpected line found in update hunk: '@@a'"));
  EXPECT_THAT(by_envelope("a\n", "-a\n*** End of File\n+c\n"), HasSubstr("line 5, Expected update hunk to start"));
  EXPECT_THAT(outcome(envelope("*** Delete File: f\n-a\n"), "a\n"),
              HasSubstr("line 3, '-a' is not a valid hunk header"));
  EXPECT_THAT(outcome(envelope("\n*** Delete File: f\n"), "a\n"), HasSubstr("line 2, '' is not a valid hunk header"));
  EXPECT_EQ(by_operation("a\n", "@@\n"), "patch_invalid: Nothing in this section - index=1 *** End Patch");
  EXPECT_EQ(by_operation("a\n", "@@a\n-a\n"), "patch_invalid: Invalid Line: @@a");
}

TEST(PatchSyntax, DropsNothingSilently) {
  EXPECT_THAT(by_operation("a\n", "-a\n*** End Patch\n+b\n"), HasSubstr("Invalid Line: +b"));
  EXPECT_THAT(outcome(PatchOperation{FileAction::create, "g", "+a\n*** Add File: h\n+b\n"}, ""),
              HasSubstr("Invalid Line: *** Add File: h"));
  EXPECT_THAT(outcome(PatchOperation{FileAction::remove, std::string_view("f\0g", 3)}, ""), HasSubstr("no NUL"));
}

TEST(PatchLimits, AreRefusedByName) {
  const std::string huge(max_patch_bytes + 1, 'a');
  EXPECT_THAT(outcome(huge, ""), HasSubstr("over the limit of 67108864 bytes"));
  EXPECT_THAT(by_envelope(huge, "+b\n"), HasSubstr("over the limit of 67108864 bytes"));
}

TEST(PatchText, MustBeUtf8ExceptWhereItIsNotRead) {
  EXPECT_THAT(by_envelope("\xFF\n", "+b\n"), HasSubstr("Failed to read file to update f: it is not UTF-8"));
  EXPECT_THAT(outcome(envelope("*** Delete File: f\n"), "\xFF"), HasSubstr("Failed to read f: it is not UTF-8"));
  EXPECT_EQ(outcome(PatchOperation{FileAction::remove, "f"}, "\xFF"), "");
  EXPECT_EQ(outcome(envelope("*** Add File: f\n+b\n"), "\xFF"), "b\n");
}

TEST(PatchText, KeepsItsByteOrderMarkOnce) {
  EXPECT_EQ(by_envelope("\uFEFFa\nb\n", "-\uFEFFa\n+\uFEFFc\n"), "\uFEFFc\nb\n");
  EXPECT_EQ(by_operation("\uFEFFa\n", "+top\n"), "\uFEFFtop\na\n");
  EXPECT_EQ(by_envelope("\uFEFFa\nb\n", "@@ \uFEFFa\n+c\n"), "\uFEFFa\nc\nb\n");
}

TEST(PatchText, EndsLinesWithCarriageReturnsOnlyIfItHasNoLineFeed) {
  EXPECT_EQ(by_envelope("a\rb\rc", "-b\n+B\n"), "a\rB\rc\r");
  EXPECT_EQ(by_operation("a\rb\rc", "-b\n+B\n"), "a\rB\rc");
}

TEST(PatchText, StaysWithoutAFinalNewlineOnlyUnderAnOperation) {
  EXPECT_EQ(by_envelope("a\nb", " a\n"), "a\nb\n");
  EXPECT_EQ(by_operation("a\r\nb", " b\n+c\n"), "a\r\nb\r\nc");
  EXPECT_EQ(by_operation("a\r\nb", "-b\n"), "a");
  EXPECT_EQ(by_operation("a", "+b\n*** End of File\n"), "a\nb");
  EXPECT_EQ(by_operation("", "+b\n*** End of File\n"), "b\n");
}

TEST(PatchMatching, LetsAnEmptyLineStandForTheFinalNewline) {
  EXPECT_EQ(by_operation("a\nb\n", "-b\n+B\n\n"), "a\nB\n");
  EXPECT_EQ(by_operation("a\nb\n", "-b\n+B\n\n*** End of File\n"), "a\nB\n");
  EXPECT_EQ(by_operation("a\n\nb\n", "-\n*** End of File\n"), "a\nb\n");
  EXPECT_EQ(by_envelope("a\nb\n", " b\n\n+c\n"), "a\nb\n\nc\n");
  EXPECT_EQ(by_envelope("a\nb\n", "-b\n-\n+B\n+\n"), "a\nB\n");
  EXPECT_EQ(by_envelope("a\nb\n", "@@\n+c\n\n"), "a\nb\nc\n");
  EXPECT_THAT(by_operation("a\nb\n", "-a\n+A\n\n"), HasSubstr("Invalid Context 0"));
}

TEST(PatchMatching, FoldsEveryTypographicCharacter) {
  const std::string line =
      "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2018\u2019\u201A\u201B\u201C\u201D\u201E\u201F"
      "\u00A0\u2002\u200A\u202F\u205F\u3000.\n";
  EXPECT_EQ(by_envelope(line, "@@ -------''''\"\"\"\"      .\n+x\n"), line + "x\n");
  EXPECT_EQ(by_envelope("it's\n", "-it\u2019s\n"), "");
  EXPECT_THAT(by_envelope("a\u2016\n", "-a-\n"), HasSubstr("Failed to find"));
  EXPECT_EQ(by_operation("\u3000a\u00A0\n", "-a\n"), "");
}

TEST(PatchMatching, RefusesToGuessBetweenLookAlikes) {
  EXPECT_THAT(by_operation("f\n a\ng\n a\n", "-a\n"), HasSubstr("at line 2 and at line 4, but nowhere exactly"));
  EXPECT_THAT(by_envelope("\u2018\n\u2019\n", "-'\n"), HasSubstr("more than one place"));
  EXPECT_THAT(by_operation("a\na\n", "@@ gone\n-a\n"), HasSubstr("and no line is 'gone'"));
  EXPECT_THAT(by_operation("a\nb\n", "@@ gone\n+c\n"), HasSubstr("Invalid Anchor 0:\ngone"));

  EXPECT_EQ(by_envelope("f\n a\ng\n a\n", "@@ f\n-a\n"), "f\ng\n a\n");
  EXPECT_EQ(by_envelope("a \nb\na \n", "-a\n"), "b\na \n");
  EXPECT_EQ(by_envelope(" a\nb\n a\n", "-a\n*** End of File\n"), " a\nb\n");
  EXPECT_EQ(by_operation("", "@@ -0,0 +1 @@\n+a\n"), "a\n");
}

TEST(PatchMatching, PutsBareAdditionsWhereEachShapeDoes) {
  EXPECT_EQ(by_envelope("a\nb\n", "@@\n+z\n@@\n-a\n+A\n"), "A\nb\nz\n");
  EXPECT_EQ(by_operation("a\nb\n", "@@\n-a\n+A\n@@\n+z\n"), "A\nz\nb\n");
  EXPECT_EQ(by_operation("a\n", "@@\n+y\n*** End of File\n@@\n+z\n"), "a\ny\nz\n");
  EXPECT_EQ(by_operation("a\nb\n", "@@ a\n+z\n"), "a\nz\nb\n");
}

TEST(PatchMatching, SearchesStackedAnchorsDownward) {
  EXPECT_EQ(by_operation("A\nf\nx\nB\nf\nx\n", "@@ B\n@@ f\n-x\n"), "A\nf\nx\nB\nf\n");
  EXPECT_THAT(by_operation("f\nB\nx\n", "@@ B\n@@ f\n-x\n"), HasSubstr("Invalid Anchor 2:\nf"));
}

TEST(PatchMismatch, ShowsTheNearestLines) {
  std::string file;
  for (int i = 1; i <= 40; ++i) file += concat("step(", i, ");\n");
  EXPECT_THAT(
      by_envelope(file, " step(19);\n-step(20)\n step(21);\n"),
      EndsWith("The nearest lines in the file:\n16 | step(16);\n17 | step(17);\n18 | step(18);\n"
               "19 | step(19);\n20 | step(20);\n21 | step(21);\n22 | step(22);\n23 | step(23);\n24 | step(24);"));
  EXPECT_THAT(by_envelope(file + "int run(int n) {\n", "@@ int run(\n+x\n"), EndsWith("\n41 | int run(int n) {"));
  EXPECT_THAT(by_envelope(file, "-step(30);\n@@\n-step(2);\n"), HasSubstr("6 | step(6);\nThe search began at line 31"));
  EXPECT_THAT(by_envelope(file, "-?\n"), EndsWith("in f:\n?"));
}

TEST(PatchPreview, IsAUnifiedDiff) {
  const auto plan = plan_in_memory(envelope("*** Add File: new file\n+n\n*** Delete File: old\n"
                                            "*** Update File: a\n*** Move to: b\n@@\n-1\n+one\n"),
                                   {{"old", "o\n"}, {"a", "1\n2\n3\n4\n5\n6\n7\n8\n9"}, {"b", "lost\n"}});
  EXPECT_EQ(unified_diff(plan),
            "--- /dev/null\n+++ b/new file\t\n@@ -0,0 +1,1 @@\n+n\n"
            "--- a/old\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-o\n"
            "--- a/b\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-lost\n"
            "--- a/a\n+++ b/b\n@@ -1,4 +1,4 @@\n-1\n+one\n 2\n 3\n 4\n"
            "@@ -6,4 +6,4 @@\n 6\n 7\n 8\n-9\n\\ No newline at end of file\n+9\n");
}

TEST(PatchHunks, WhatIsAppendedFirstDoesNotSplitALaterHunk) {
  EXPECT_EQ(by_envelope("last\n", "@@\n+tail\n@@\n last\n+next\n"), "last\nnext\ntail\n");
}

TEST(PatchHunks, AnEditAfterTheFinalNewlineIsAtTheEndOfTheFile) {
  const auto plan = plan_in_memory(PatchOperation{.path = "f", .diff = "@@\n a\n \n+b\n"}, {{"f", "a\n"}});
  EXPECT_EQ(plan.changes.at(0).after, "a\n\nb");
  EXPECT_EQ(plan.changes.at(0).edits.at(0).line, 1);
}

}  // namespace
}  // namespace toolcell::testing
