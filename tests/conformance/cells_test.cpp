#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "case_player.hpp"

namespace toolcell::testing {
namespace {

/// The cases that are not quirks, which pin flaws of the reference that we mend.
std::vector<Json> recorded_cases() {
  std::ifstream file(TOOLCELL_SOURCE_DIR "/tests/conformance/cells.jsonl");
  std::vector<Json> cases;
  for (std::string line; std::getline(file, line);) {
    if (Json one = parse_json(line); !one.value("quirk", false)) cases.push_back(std::move(one));
  }
  return cases;
}

const std::vector<Json> cases = recorded_cases();

class Recorded : public ::testing::TestWithParam<std::size_t> {};

/// Stack frames are compared too, which is stricter than the cases ask.
TEST_P(Recorded, MatchesTheReference) {
  const Json& recorded = cases.at(GetParam());
  EXPECT_EQ(play_case(Runtime(), recorded).dump(1), nlohmann::json(recorded).dump(1));
}

INSTANTIATE_TEST_SUITE_P(Cells, Recorded, ::testing::Range<std::size_t>(0, cases.size()), [](const auto& instance) {
  std::string name = cases.at(instance.param)["name"];
  std::ranges::replace_if(name, [](char character) { return character == '/' || character == '-'; }, '_');
  return name;
});

}  // namespace
}  // namespace toolcell::testing
