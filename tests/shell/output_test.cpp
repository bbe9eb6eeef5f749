#include "shell/output.hpp"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell::shell {
namespace {

Output whole(std::string_view bytes, std::size_t capacity = 1000) {
  OutputBuffer buffer(capacity);
  buffer.append(bytes);
  return buffer.take(true);
}

TEST(Output, ABudgetKeepsBothEndsUnderAWarning) {
  std::string numbers;
  for (int number = 1; number <= 100; ++number) numbers += concat(number, '\n');
  EXPECT_EQ(fit_to_tokens(whole(numbers), 10),
            "Warning: truncated output (original token count: 73)\nTotal output lines: 100\n\n"
            "1\n2\n3\n4\n5\n6\n7\n8\n9\n10…63 tokens truncated…\n95\n96\n97\n98\n99\n100\n");
  EXPECT_EQ(fit_to_tokens(whole(numbers), 73), numbers);
}

TEST(Output, AnOverflowKeepsBothEndsInWholeCharacters) {
  EXPECT_EQ(whole("abcdefgh", 8).text, "abcdefgh");
  EXPECT_EQ(whole("abcdefghi", 8).text, "abcd\n... 1 bytes omitted ...\nfghi");
  EXPECT_EQ(whole("€€€€€", 8).text, "€\n... 9 bytes omitted ...\n€");
  EXPECT_EQ(fit_to_tokens(whole("abcdefghi", 8), 0),
            "Warning: truncated output (original token count: 3)\n... 1 bytes omitted ...\n\n…9 tokens truncated…");
}

TEST(Output, BadBytesAreReplacedAndNulPassesThrough) {
  EXPECT_EQ(whole(std::string("\xff\0\xe2\x82", 4)).text, concat("\uFFFD", '\0', "\uFFFD"));
}

TEST(Output, TextIsUnharmedWhereverPollsFall) {
  const std::string text = "aé€😀b😀😀€éz";
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    OutputBuffer buffer;
    std::string seen;
    std::size_t counted = 0;
    for (const char& byte : text) {
      buffer.append({&byte, 1});
      if (random() % 2 == 0 && &byte != &text.back()) continue;
      const Output taken = buffer.take(false);
      seen += taken.text;
      counted += taken.raw_bytes;
    }
    ASSERT_EQ(seen, text);
    ASSERT_EQ(counted, text.size());
  }
}

TEST(Output, TwoStreamsNeverExceedTheirSharedLimit) {
  for (std::size_t limit = 0; limit < 320; ++limit) {
    std::string euros;
    for (int count = 0; count < 200; ++count) euros += "€";
    Output first = whole(euros);
    Output second = whole(std::string(100, 'x'));
    fit_to_characters(first, second, limit);
    const std::string both = first.text + second.text;
    const auto characters = both.size() - static_cast<std::size_t>(std::ranges::count_if(both, is_utf8_continuation));
    ASSERT_TRUE(is_valid_utf8(both));
    ASSERT_LE(characters, limit);
    ASSERT_GE(characters + 2, std::min<std::size_t>(limit, 300));
  }
}

}  // namespace
}  // namespace toolcell::shell
