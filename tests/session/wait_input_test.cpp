#include <stdexcept>

#include <gmock/gmock.h>

#include <toolcell/session.hpp>

namespace toolcell {
namespace {

TEST(WaitInput, GivesWhatTheModelPassed) {
  const WaitInput input =
      read_wait_input(parse_json(R"({"cell_id": "7", "terminate": true, "yield_time_ms": 250.0, "max_tokens": 0})"));
  EXPECT_EQ(input.cell_id, "7");
  EXPECT_TRUE(input.terminate);
  EXPECT_EQ(input.options.yield_time, std::chrono::milliseconds(250));
  EXPECT_EQ(input.options.max_output_tokens, 0);
}

TEST(WaitInput, NullLeavesTheDefault) {
  const WaitInput input =
      read_wait_input(parse_json(R"({"cell_id": "7", "terminate": null, "yield_time_ms": null, "max_tokens": null})"));
  EXPECT_FALSE(input.terminate);
  EXPECT_EQ(input.options.yield_time, std::nullopt);
  EXPECT_EQ(input.options.max_output_tokens, std::nullopt);
}

TEST(WaitInput, EachFaultIsNamed) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"[]", "`cell_id` must be a string"},
      {R"({"cell_id": 7})", "`cell_id` must be a string"},
      {R"({"cell_id": "7", "terminate": "yes"})", "`terminate` must be true or false"},
      {R"({"cell_id": "7", "yield_time_ms": -1})", "`yield_time_ms` must be a number, 0 or more"},
      {R"({"cell_id": "7", "max_tokens": "9"})", "`max_tokens` must be a number, 0 or more"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { read_wait_input(parse_json(fault.first)); },
                ::testing::ThrowsMessage<std::invalid_argument>(fault.second));
  }
}

}  // namespace
}  // namespace toolcell
