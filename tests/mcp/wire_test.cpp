#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "mcp/request_deadline.hpp"
#include "mcp_wire/headers.hpp"
#include "mcp_wire/mirroring.hpp"

namespace toolcell::mcp {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::Pair;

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

TEST(RequestDeadline, HasNoDeadlineWhileAPersonIsAskedAndALimitThatProgressCannotMove) {
  RequestDeadline deadline(1h, 1min);
  const Time limit = deadline.time();
  deadline.renew();
  EXPECT_EQ(deadline.time(), limit);
  EXPECT_TRUE(deadline.pause());
  EXPECT_FALSE(deadline.pause());
  EXPECT_FALSE(deadline.resume());
  EXPECT_EQ(deadline.time(), never);
  EXPECT_TRUE(deadline.resume());
  EXPECT_GE(deadline.time(), limit);
  EXPECT_LT(deadline.time(), limit + 30min);
}

}  // namespace
}  // namespace toolcell::mcp
