// The seeds include every input with which a fuzzer has found a fault.

#include <filesystem>

#include <gtest/gtest.h>

#include <toolcell/limits.hpp>

#include "base/file.hpp"
#include "fuzz/targets.hpp"

namespace toolcell::fuzz {
namespace {

class Seeds : public ::testing::TestWithParam<Target> {};

TEST_P(Seeds, BreakNoPromise) {
  const auto folder = std::filesystem::path(TOOLCELL_SOURCE_DIR) / "tests/fuzz/seeds" / GetParam().name;
  ASSERT_FALSE(std::filesystem::is_empty(folder));
  for (const auto& seed : std::filesystem::directory_iterator(folder))
    EXPECT_NO_THROW(GetParam().run(read_file(seed, mebibyte))) << seed;
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Seeds, ::testing::ValuesIn(targets),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace toolcell::fuzz
