#include "base/file.hpp"

#include <fcntl.h>

#include <gmock/gmock.h>

#include "base/descriptor.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell {
namespace {

TEST(ReadAll, RefusesALargeFileWithoutReadingIt) {
  const testing::ScratchFolder folder;
  const Descriptor file(::open(folder.write("five", "12345").c_str(), O_RDONLY | O_CLOEXEC));
  EXPECT_THAT([&] { read_all(file.get(), "five", 4); },
              ::testing::ThrowsMessage<std::system_error>(::testing::HasSubstr("five is over the limit of 4 bytes")));
  EXPECT_EQ(::lseek(file.get(), 1, SEEK_CUR), 1);
  EXPECT_EQ(read_all(file.get(), "five", 4), "2345");
}

}  // namespace
}  // namespace toolcell
