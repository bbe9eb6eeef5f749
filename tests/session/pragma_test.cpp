#include "session/pragma.hpp"

#include <stdexcept>

#include <gmock/gmock.h>

namespace toolcell::dispatch {
namespace {

using namespace std::chrono_literals;

TEST(Pragma, SetsTheOptionsAndLeavesItsLineEmpty) {
  const ExecInput input = read_exec_input("\n  // @exec: {\"yield_time_ms\": 5, \"max_output_tokens\": 0}\ntext(1)");
  EXPECT_EQ(input.options.yield_time, 5ms);
  EXPECT_EQ(input.options.max_output_tokens, 0);
  EXPECT_EQ(input.source, "\n  \ntext(1)");
}

TEST(Pragma, IsFoundInAFileSavedOnWindows) {
  const ExecInput input = read_exec_input(
      "\xEF\xBB\xBF// @exec: {\"yield_time_ms\": 9007199254740991, \"max_output_tokens\": null}\r\ntext(1)");
  EXPECT_EQ(input.options.yield_time, 9007199254740991ms);
  EXPECT_EQ(input.options.max_output_tokens, std::nullopt);
  EXPECT_EQ(input.source, "\r\ntext(1)");
}

TEST(Pragma, AnywhereElseIsOnlyAComment) {
  for (const char* source : {"//@exec: nonsense\n1", "1\n// @exec: nonsense\n2"})
    EXPECT_EQ(read_exec_input(source).source, source);
}

TEST(Pragma, EachFaultIsNamed) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {" \n", "exec expects raw JavaScript source text (non-empty)."},
      {"// @exec: {}\n ", "exec pragma must be followed by JavaScript source"},
      {"// @exec:\n1", "exec pragma must be a JSON object"},
      {"// @exec: [1]\n1", "exec pragma must be a JSON object"},
      {"// @exec: {yield_time_ms: 1}\n1", "exec pragma must be valid JSON"},
      {"// @exec: {\"timeout\": 1}\n1",
       "exec pragma only supports `yield_time_ms` and `max_output_tokens`; got `timeout`"},
      {"// @exec: {\"yield_time_ms\": -1}\n1", "exec pragma fields"},
      {"// @exec: {\"max_output_tokens\": 1.5}\n1", "exec pragma fields"},
      {"// @exec: {\"yield_time_ms\": 9007199254740992}\n1", "exec pragma field `yield_time_ms`"},
      {std::string("\xFF\xFE"
                   "1\0",
                   4),
       "the source is UTF-16"},
      {"1\ntext('caf\xE9')", "line 2 of the source is not UTF-8"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { read_exec_input(fault.first); },
                ::testing::ThrowsMessage<std::invalid_argument>(::testing::StartsWith(fault.second)));
  }
}

}  // namespace
}  // namespace toolcell::dispatch
