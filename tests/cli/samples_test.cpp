#include <gmock/gmock.h>

#include "support/program.hpp"

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;

class Samples : public ::testing::Test {
 protected:
  Samples() { fs::copy(TOOLCELL_SOURCE_DIR "/samples", folder.path() / "samples", fs::copy_options::recursive); }

  std::string output_of(const std::vector<std::string>& argv) const {
    const Outcome outcome = Program(argv, folder.path()).finish();
    EXPECT_EQ(outcome.code, 0) << outcome.err;
    return outcome.out;
  }

  std::string run(std::vector<std::string> scripts) const {
    scripts.insert(scripts.begin(), {"run", "--tools", "samples/tools.json"});
    return output_of(toolcell(std::move(scripts)));
  }

  ScratchFolder folder;
};

TEST_F(Samples, FindPatchTest) {
  EXPECT_EQ(run({"samples/find-patch-test.js"}),
            "ticket: Discounts are added to the price\n"
            "before: FAIL: 10% off 2000 came to 2200\n"
            "patched prices.sh\n"
            "after: ok: 10% off 2000 is 1800\n");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Samples, Join) {
  EXPECT_EQ(run({"samples/join.js"}),
            "Sample Studio (Porto) owes 591.50\nExample Books (Leeds) owes 320.00\nTest Kitchen (Lyon) owes 64.50\n");
}

TEST_F(Samples, Paging) { EXPECT_EQ(run({"samples/paging.js"}), "10 orders come to €1,723.99\n"); }

TEST_F(Samples, StoreAndLoad) {
  EXPECT_EQ(run({"samples/store.js", "samples/load.js"}), "stored 4 orders\nthe dearest is the Reading chair\n");
}

TEST_F(Samples, Yield) { EXPECT_EQ(run({"samples/yield.js"}), "build started\nbuilt\n"); }

TEST_F(Samples, HarnessWithFunctionTools) {
  EXPECT_EQ(output_of({TOOLCELL_BINARY_DIR "/samples/function_tools"}),
            "the model is offered \"exec\"\nthe model is offered \"wait\"\nlamp: 12\ndesk: 0\nsofa: not_found\n");
}

TEST_F(Samples, HarnessThatOwnsItsCalls) {
  EXPECT_EQ(output_of({TOOLCELL_BINARY_DIR "/samples/own_calls"}), "answering 4\nanswering 3\nanswering 2\n[4,9,16]\n");
}

TEST_F(Samples, NoLibraryIsLoadedFromTheCurrentFolder) {
  for (const char* name : {"libc.so.6", "libstdc++.so.6"}) folder.write(name, "not a library");
  EXPECT_EQ(run({"-e", "text((await tools.exec_command({cmd: 'printf ran', yield_time_ms: 30000})).output)"}), "ran\n");
}

}  // namespace
}  // namespace toolcell::testing
