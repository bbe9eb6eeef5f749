#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "mcp/event_stream.hpp"
#include "mcp/patience.hpp"
#include "mcp_wire/headers.hpp"
#include "mcp_wire/mirroring.hpp"

namespace toolcell::mcp {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::Pair;

TEST(EventStream, GivesTheSameMessagesHoweverItsBytesAreDivided) {
  const std::string_view bytes =
      "\xEF\xBB\xBF"
      "data: one\r\ndata:two\r\n\r\n: comment\nid: 7\nretry: 25\ndata:\n\nevent: ping\ndata: x\n\n"
      "event: message\rretry: soon\rdata:  three\r\rid: 8\ndata: unfinished";
  for (std::size_t size = 1; size <= bytes.size(); ++size) {
    EventStream stream;
    std::vector<std::string> messages;
    for (std::size_t start = 0; start < bytes.size(); start += size)
      std::ranges::move(stream.read(bytes.substr(start, size)), std::back_inserter(messages));
    ASSERT_THAT(messages, ElementsAre("one\ntwo", " three")) << size;
    ASSERT_EQ(stream.last_id(), "7");
    ASSERT_EQ(stream.retry(), 25ms);
  }
}

TEST(HeaderValues, AreEncodedOnlyWhereTheyMustBeAndComeBack) {
  for (const std::string text : {"", "us west 1"}) EXPECT_EQ(encode_header_value(text), text);
  for (const std::string text : {" a", "a ", "a\tb", "é", "=?base64?YQ==?="}) {
    EXPECT_THAT(encode_header_value(text), ::testing::MatchesRegex(R"(=\?base64\?[A-Za-z0-9+/=]+\?=)"));
    EXPECT_EQ(decode_header_value(encode_header_value(text)), text);
  }
  EXPECT_EQ(decode_header_value("=?base64?Y!==?="), std::nullopt);
}

TEST(MirroredArguments, AreReachedThroughPropertiesAlone) {
  const std::string marked = R"({"type": "string", "x-mcp-header": "Zone"})";
  const auto found_in = [](const std::string& property) {
    return mirrored_arguments(parse_json(R"({"properties": {"a": )" + property + "}}"));
  };
  EXPECT_THAT(mirror(found_in(R"({"properties": {"b": )" + marked + "}}"), parse_json(R"({"a": {"b": "west"}})")),
              ElementsAre(Pair("Mcp-Param-Zone", "west")));
  EXPECT_TRUE(found_in(R"({"default": )" + marked + R"(, "properties": {"x-mcp-header": {}}})").empty());
  EXPECT_THROW(found_in(R"({"items": )" + marked + '}'), std::invalid_argument);
  EXPECT_THROW(found_in(R"({"anyOf": [)" + marked + "]}"), std::invalid_argument);
}

TEST(Patience, HasNoDeadlineWhileAPersonIsAskedAndALimitThatProgressCannotMove) {
  Patience patience(1h, 1min);
  const Patience::Time limit = patience.deadline();
  patience.renew();
  EXPECT_EQ(patience.deadline(), limit);
  EXPECT_TRUE(patience.hold());
  EXPECT_FALSE(patience.hold());
  EXPECT_FALSE(patience.release());
  EXPECT_EQ(patience.deadline(), never);
  EXPECT_TRUE(patience.release());
  EXPECT_GE(patience.deadline(), limit);
  EXPECT_LT(patience.deadline(), limit + 30min);
}

}  // namespace
}  // namespace toolcell::mcp
