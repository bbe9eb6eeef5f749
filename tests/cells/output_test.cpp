#include <random>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "base/utf8.hpp"
#include "cells/output_budget.hpp"

namespace toolcell::cells {
namespace {

using ::testing::ElementsAre;

OutputItem text(std::string content) { return {.content = std::move(content)}; }
OutputItem image(std::string url) { return {.kind = ItemKind::image, .content = std::move(url)}; }

std::string gap(int bytes, int texts, int images = 0, std::string_view scope = "") {
  return concat("[Code Mode session output limit reached: ", scope, "omitted ", bytes, " text bytes; discarded ", texts,
                " text segments, ", images, " images, 0 audio items]");
}

std::vector<std::string> kept(const Retention& retention, const std::vector<OutputItem>& items,
                              std::optional<std::size_t> budget = {}) {
  OutputBuffer buffer(retention);
  for (const OutputItem& item : items) buffer.add(item);
  std::vector<std::string> contents;
  for (const OutputItem& item : to_items(buffer.take(), budget)) contents.push_back(item.content);
  return contents;
}

TEST(Retention, OutputThatJustFitsIsUntouched) {
  EXPECT_THAT(kept({.bytes = 10, .items = 3}, {text("abc"), text("defg"), text("hij")}),
              ElementsAre("abc", "defg", "hij"));
}

TEST(Retention, OneByteMoreLeavesAMarkedGap) {
  EXPECT_THAT(kept({.bytes = 10, .items = 9}, {text("abc"), text("defg"), text("hijk")}),
              ElementsAre("abc", "de", gap(1, 0), "g", "hijk"));
}

TEST(Retention, TheMarkCountsAsAnItem) {
  EXPECT_THAT(kept({.bytes = 99, .items = 4}, {text("1"), text("2"), text("3"), text("4"), text("5")}),
              ElementsAre("1", "2", gap(2, 2), "5"));
}

TEST(Retention, AnImageIsKeptWholeOrNotAtAll) {
  EXPECT_THAT(kept({.bytes = 10, .items = 9, .image_bytes = 8}, {image("12345"), text("a"), image("6789"), image("0")}),
              ElementsAre("12345", "a", gap(0, 0, 1), "0"));
}

TEST(Retention, MoreThanFourGapsBecomeOneTotal) {
  std::vector<OutputItem> items;
  for (int i = 0; i < 5; ++i) items.insert(items.end(), {text("t"), image("too large")});
  EXPECT_THAT(kept({.bytes = 99, .items = 99, .image_bytes = 1}, items),
              ElementsAre("t", "t", "t", "t", "t", gap(0, 0, 5, "across this observation, ")));
}

TEST(Retention, EveryByteIsKeptInOrderOrCounted) {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int round = 0; round < 3000; ++round) {
    const Retention retention{.bytes = random() % 60, .items = 2 + random() % 10};
    OutputBuffer buffer(retention);
    std::string all;
    for (auto count = random() % 15; count > 0; --count) {
      std::string content;
      for (auto length = random() % 25; length > 0; --length)
        content += random() % 4 == 0 ? "日" : concat(random() % 10);
      all += content;
      buffer.add(text(content));
    }
    std::string rebuilt;
    std::size_t held = 0;
    for (const OutputItem& item : to_items(buffer.take(), std::nullopt)) {
      ASSERT_TRUE(is_valid_utf8(item.content));
      const bool is_mark = item.content.starts_with('[');
      rebuilt += is_mark
                     ? all.substr(rebuilt.size(), std::stoul(item.content.substr(item.content.find("omitted ") + 8)))
                     : item.content;
      held += is_mark ? 0 : item.content.size();
    }
    ASSERT_EQ(rebuilt, all);
    ASSERT_LE(held, retention.bytes);
  }
}

TEST(Budget, WithAnImageTextsSpendItInOrder) {
  EXPECT_THAT(
      kept({.bytes = 99, .items = 99}, {text("aaaa"), image("i"), text(""), text("0123456789"), text("late")}, 2),
      ElementsAre("aaaa", "i", "01…2 tokens truncated…89", "[omitted 1 text items ...]"));
}

TEST(ModelOutput, IsTheHeaderAloneWhenThereIsNothingElse) {
  const Observation seen{
      .status = Status::yielded, .cell_id = "7", .items = {text("")}, .elapsed = std::chrono::milliseconds(1260)};
  EXPECT_EQ(seen.to_model_output(), "Script running with cell ID 7\nWall time 1.3 seconds\nOutput:\n");
}

TEST(ModelOutput, HasTheErrorOnceThenNotificationsThenNotes) {
  const Observation seen{.status = Status::failed,
                         .cell_id = "1",
                         .items = {image("data:x")},
                         .error = "boom",
                         .notifications = {"half way"},
                         .notes = {"a", "b"}};
  EXPECT_EQ(seen.to_model_output(), parse_json(R"([
    {"type": "input_text", "text": "Script failed\nWall time 0.0 seconds\nOutput:\n"},
    {"type": "input_image", "image_url": "data:x", "detail": "high"},
    {"type": "input_text", "text": "Script error:\nboom"},
    {"type": "input_text", "text": "Cell 1 notified: half way"},
    {"type": "input_text", "text": "[toolcell] a\nb"}])"));
}

TEST(ModelOutput, ARefusalHasNoHeader) {
  EXPECT_EQ((Observation{.status = Status::refused, .error = "bad pragma"}.to_model_output()), "bad pragma");
}

TEST(ModelOutput, NotesStayWithinTwoKibibytes) {
  EXPECT_EQ((Observation{.notes = {std::string(5000, 'n')}}.notes_text().size()), 2048);
}

}  // namespace
}  // namespace toolcell::cells
