#include <algorithm>
#include <random>
#include <utility>

#include <gtest/gtest.h>

#include "fixtures.hpp"
#include "patch/block_search.hpp"

namespace toolcell::testing {
namespace {

using patch::Block;
using patch::Lines;

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  std::string_view pick(std::initializer_list<std::string_view> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

struct RandomEdit {
  std::string before, after, hunks;
};

/// Each stretch of the file starts with a unique line, so that its hunk has one meaning. The other lines repeat, and
/// look like the patch's own syntax.
RandomEdit random_edit(Random& random) {
  const auto newline = random.pick({"\n", "\r\n", "\r"});
  RandomEdit edit;
  edit.before = edit.after = random.pick({"", "\uFEFF"});
  for (std::size_t stretch = 0, count = 1 + random.below(8); stretch < count; ++stretch) {
    const bool is_edited = stretch == 0 || random.below(2) == 0;
    const auto heading = concat("part ", stretch);
    edit.before += concat(heading, newline);
    edit.after += concat(heading, newline);
    if (is_edited) edit.hunks += concat(random.pick({"@@ ", "@@\n "}), heading, '\n');
    for (auto lines = 1 + random.below(10); lines > 0; --lines) {
      const auto text = random.pick({"", "}", "  }", "x ", "@@", "-- y", "+", "*** End Patch", "\tz \u2014 \u00E9"});
      const auto prefix = is_edited ? random.pick({" ", " ", "-", "+"}) : " ";
      if (prefix != "+") edit.before += concat(text, newline);
      if (prefix != "-") edit.after += concat(text, newline);
      if (is_edited) edit.hunks += concat(prefix, text, '\n');
    }
  }
  return edit;
}

/// Applies one file's unified diff by its line numbers, and checks all that it says about the old file.
std::string apply_unified_diff(std::string_view diff, std::string_view before) {
  const Lines lines(diff);
  const Lines old_lines(before);
  std::string after;
  std::size_t next = 0;
  for (std::size_t i = 2; i < lines.size(); ++i) {
    const char prefix = lines.raw(i)[0];
    auto text = lines.raw(i).substr(1);
    if (i + 1 < lines.size() && lines.raw(i + 1)[0] == '\\') text.remove_suffix(1);
    if (prefix == '@') {
      const auto first = std::stoul(std::string(text.substr(3))) - 1;
      after += old_lines.raw(std::exchange(next, first), first);
    }
    if (prefix == ' ' || prefix == '+') after += text;
    if (prefix == ' ' || prefix == '-') {
      EXPECT_EQ(text, old_lines.raw(next++));
    }
  }
  return after.append(old_lines.raw(next, old_lines.size()));
}

TEST(PatchProperty, RandomEditsComeBackFromTheirPatchesAndPreviews) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    const RandomEdit edit = random_edit(random);
    const std::string whole = envelope("*** Update File: f\n" + edit.hunks);
    for (const Patch& patch : {Patch(whole), Patch(PatchOperation{.path = "f", .diff = edit.hunks})}) {
      const PatchPlan plan = plan_in_memory(patch, {{"f", edit.before}});
      ASSERT_EQ(plan.changes.at(0).after, edit.after) << "seed " << seed;
      ASSERT_EQ(apply_unified_diff(unified_diff(plan), edit.before), edit.after) << "seed " << seed;
    }
  }
}

TEST(PatchProperty, DamagedPatchesApplyOrFailCleanly) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    RandomEdit edit = random_edit(random);
    edit.hunks.replace(random.below(edit.hunks.size()), random.below(12),
                       random.pick({"", "\n", "\n\n", "\n@@\n", "\n*** End of File\n@@\n", "\n-\n", "\n+\n"}));
    edit.before.resize(edit.before.size() - random.below(3));
    const std::string whole = envelope("*** Update File: f\n" + edit.hunks);
    for (const Patch& patch : {Patch(whole), Patch(PatchOperation{.path = "f", .diff = edit.hunks})}) {
      failure_of([&] {
        const PatchPlan plan = plan_in_memory(patch, {{"f", edit.before}});
        EXPECT_EQ(apply_unified_diff(unified_diff(plan), edit.before), plan.changes.at(0).after) << "seed " << seed;
      });
    }
  }
}

std::vector<std::size_t> places_by_scanning(const Block& file, const Block& block) {
  std::vector<std::size_t> places;
  for (std::size_t line = 0; line + block.size() <= file.size(); ++line) {
    if (std::equal(block.begin(), block.end(), &file[line])) places.push_back(line);
  }
  return places;
}

TEST(PatchProperty, TheSearchAgreesWithAPlainScanOnRepetitiveFiles) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const auto random_block = [&](std::size_t longest) {
      Block block(1 + random.below(longest));
      std::ranges::generate(block, [&] { return random.pick({"a", "a", "b"}); });
      return block;
    };
    const Block file = random_block(40);
    std::vector<Block> blocks(8);
    std::ranges::generate(blocks, [&] { return random_block(7); });
    const std::string text = join(file, "\n");
    const patch::BlockSearch search(Lines(text), blocks, patch::MatchLevel::exact);

    for (const Block& block : blocks) {
      const auto places = places_by_scanning(file, block);
      const auto from = random.below(file.size() + 1);
      const auto first = std::ranges::lower_bound(places, from);
      const auto match = search.find(block, from);
      ASSERT_EQ(search.occurs_above(block, from), !places.empty() && places[0] + block.size() <= from) << seed;
      ASSERT_EQ(match.has_value(), first != places.end()) << seed;
      if (!match) continue;
      ASSERT_EQ(std::pair(match->line, match->last), std::pair(*first, places.back())) << seed;
    }
  }
}

}  // namespace
}  // namespace toolcell::testing
