#include <sys/stat.h>

#include <gmock/gmock.h>

#include <toolcell/image.hpp>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "image/codecs.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;
using ::testing::EndsWith;
using ::testing::StartsWith;

std::string png_in(const Json& result) {
  constexpr std::string_view prefix = "data:image/png;base64,";
  const std::string url = result["image_url"];
  EXPECT_THAT(url, StartsWith(prefix));
  return from_base64(std::string_view(url).substr(prefix.size())).bytes;
}

class ViewImage : public ::testing::Test {
 protected:
  ViewImage() { scratch.write("work/wide.txt", wide); }

  Json view(const Json& arguments) const {
    return std::get<FunctionHandler>(view_image_tool(options).handler)(arguments, {});
  }

  std::string failure_of(const Json& path, const Json& detail = nullptr) const {
    try {
      view({{"path", path}, {"detail", detail}});
    } catch (const ToolError& error) {
      return concat(error.code(), ": ", error.what());
    }
    return "none";
  }

  testing::ScratchFolder scratch;
  std::string wide = image::encode_png(image::Bitmap(4096, 8));
  fs::path work = scratch.path() / "work";
  ViewImageOptions options{.workspace = work};
};

TEST_F(ViewImage, AnswersWithTheRealTypeAndTheDetailUsed) {
  const Json high = view({{"path", "wide.txt"}});
  EXPECT_EQ(high["detail"], "high");
  EXPECT_EQ(image::decode_png(png_in(high)).width(), 2048U);

  const Json original = view({{"path", (work / "wide.txt").native()}, {"detail", "original"}});
  EXPECT_EQ(original["detail"], "original");
  EXPECT_EQ(png_in(original), wide);
}

TEST_F(ViewImage, SaysWhatIsWrong) {
  scratch.write("work/text.png", "not an image");
  fs::resize_file(scratch.write("work/big.png", ""), max_image_bytes + 1);
  EXPECT_EQ(failure_of("gone"), concat("image_unreadable: unable to locate image at `", work.native(),
                                       "/gone`: No such file or directory"));
  EXPECT_EQ(failure_of("text.png"), "image_invalid: unable to process image: invalid or unsupported image data");
  EXPECT_THAT(failure_of("big.png"), EndsWith("is over the limit of 67108864 bytes"));
  EXPECT_THAT(failure_of("wide.txt", "low"), StartsWith("invalid_arguments: view_image.detail only supports"));
  EXPECT_THAT(failure_of(7), StartsWith("invalid_arguments"));
  EXPECT_THAT(failure_of(std::string("wide.txt\0x", 10)), StartsWith("invalid_arguments"));
}

TEST_F(ViewImage, DecodesNothingForACallThatHasBeenCancelled) {
  const std::stop_source stop;
  stop.request_stop();
  const auto look = std::get<FunctionHandler>(view_image_tool(options).handler);
  EXPECT_THAT(([&] { look({{"path", "wide.txt"}}, {.stop = stop.get_token()}); }),
              ::testing::ThrowsMessage<ToolError>(EndsWith("was cancelled")));
}

TEST_F(ViewImage, NeverWaitsForWhatIsNotAFile) {
  ASSERT_EQ(::mkfifo((work / "pipe").c_str(), 0600), 0);
  for (const char* path : {"pipe", "."}) EXPECT_THAT(failure_of(path), EndsWith("` is not a file"));
}

TEST_F(ViewImage, StaysWithinTheReadableRootsIfThereAreAny) {
  scratch.write("shared/a", wide);
  scratch.write("shared2/a", wide);
  fs::create_symlink("../shared2/a", work / "to_private");
  fs::create_symlink("../shared", work / "to_shared");
  EXPECT_EQ(failure_of("to_private"), "none");

  options.readable_roots = {work / "to_shared/"};
  for (const char* path : {"wide.txt", "../shared/a", "to_shared/a"}) EXPECT_EQ(failure_of(path), "none") << path;
  for (const char* path : {"to_private", "../shared2/a", "../shared2/gone", "to_shared/../shared2/a"}) {
    EXPECT_THAT(failure_of(path), EndsWith("is outside the readable folders; save it in the workspace")) << path;
  }

  options.readable_roots->clear();
  EXPECT_THAT(failure_of("../shared/a"), EndsWith("is outside the readable folders; save it in the workspace"));
}

TEST_F(ViewImage, ReadsWhatTheSandboxGivesToCommands) {
  for (const char* path : {"read/a", "write/a", "skill/a", "other/a"}) scratch.write(path, wide);
  SandboxOptions sandbox{.readable_roots = std::vector<fs::path>{"../read"},
                         .writable_roots = {"../write"},
                         .read_only_names = {scratch.path() / "skill"}};
  const auto look = [&](const char* path) {
    return std::get<FunctionHandler>(view_image_tool(work, sandbox).handler)({{"path", path}}, {})["detail"];
  };
  for (const char* path : {"wide.txt", "../read/a", "../write/a", "../skill/a"}) EXPECT_EQ(look(path), "high");
  EXPECT_THROW(look("../other/a"), ToolError);
  sandbox.mode = SandboxMode::danger_full_access;
  EXPECT_EQ(look("../other/a"), "high");
}

TEST_F(ViewImage, DoesNotTakeTheMachinesTmpForTheSessions) {
  const auto look = std::get<FunctionHandler>(view_image_tool(work, {.private_tmp = true}).handler);
  EXPECT_EQ(look({{"path", "wide.txt"}}, {})["detail"], "high");
  EXPECT_THAT(([&] { look({{"path", "/tmp/plot.png"}}, {}); }),
              ::testing::ThrowsMessage<ToolError>(EndsWith("save it in the workspace")));
}

}  // namespace
}  // namespace toolcell
