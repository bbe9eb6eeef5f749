#include "fixture.hpp"

namespace toolcell::containers {
namespace {

class ContainerFiles : public ContainerTest {
 public:
  std::string put_error(const std::string& path, const std::string& content = "new") {
    return error_of([&] { containers->put_file(id, path, content); });
  }
  std::string fetch_error(const std::string& path) {
    return error_of([&] { containers->fetch_file(id, path); });
  }
};

TEST_F(ContainerFiles, ArePutListedAndFetched) {
  const std::string bytes("\0\xFF\r\n", 4);
  EXPECT_EQ(containers->put_file(id, "in/deep/a b", bytes), (ContainerFile{"/mnt/data/in/deep/a b", 4}));
  EXPECT_EQ(run("cat in/deep/* in/deep/* >copy; echo >>in/deep/'a b'"), "");
  EXPECT_EQ(containers->fetch_file(id, "/mnt/data/copy"), bytes + bytes);
  EXPECT_THAT(containers->list_files(id),
              ElementsAre(ContainerFile{"/mnt/data/copy", 8}, ContainerFile{"/mnt/data/in/deep/a b", 5}));
  EXPECT_THAT(containers->list_files(id, "in/"), ElementsAre(ContainerFile{"/mnt/data/in/deep/a b", 5}));
  EXPECT_THAT(fetch_error("none"), StartsWith("container_file: cannot fetch none: none: No such file"));
}

TEST_F(ContainerFiles, PathsStayInsideTheDataFolder) {
  for (const std::string path : {"../x", "a/../../x", "/mnt/database", "/mnt/data/../x", "/tmp/x", "/"}) {
    EXPECT_THAT(put_error(path), HasSubstr("it is outside /mnt/data")) << path;
    EXPECT_THAT(fetch_error(path), HasSubstr("it is outside /mnt/data")) << path;
  }
  for (const std::string path : {"", ".", "a/", "/mnt/data"}) EXPECT_THAT(put_error(path), HasSubstr("names a folder"));
  EXPECT_THAT(put_error(std::string("..\0/x", 5)), HasSubstr("NUL"));
  EXPECT_THAT(containers->list_files(id), IsEmpty());
}

TEST_F(ContainerFiles, LinksThatACommandMadeAreNeverFollowed) {
  const testing::ScratchFolder outside;
  outside.write("secret", "old");
  run(concat("ln -s ", outside.path().native(), " folder; ln -s ", outside.path().native(), "/secret file"));
  EXPECT_THAT(containers->list_files(id), IsEmpty());
  EXPECT_THAT(error_of([&] { containers->list_files(id, "folder"); }), HasSubstr("folder is a symbolic link"));
  EXPECT_THAT(fetch_error("file"), HasSubstr("file is a symbolic link"));
  EXPECT_THAT(fetch_error("folder/secret"), HasSubstr("folder is a symbolic link"));
  EXPECT_THAT(put_error("folder/secret"), HasSubstr("folder is a symbolic link"));
  containers->put_file(id, "file", "new");
  EXPECT_EQ(run("cat file"), "new");
  EXPECT_EQ(outside.read("secret"), "old");
}

TEST_F(ContainerFiles, ANamedPipeHoldsNothingUp) {
  run("mkfifo pipe");
  EXPECT_THAT(containers->list_files(id), IsEmpty());
  EXPECT_THAT(fetch_error("pipe"), HasSubstr("it is not a regular file"));
  EXPECT_THAT(fetch_error("pipe/file"), HasSubstr("Not a directory"));
  containers->put_file(id, "pipe", "new");
  EXPECT_EQ(containers->fetch_file(id, "pipe"), "new");
}

TEST_F(ContainerFiles, AFailedPutLosesNothing) {
  open({.folder_bytes = 65536});
  containers->put_file(id, "folder/file", "old");
  EXPECT_THAT(put_error("folder/file", std::string(100'000, 'x')), HasSubstr("No space left"));
  EXPECT_THAT(put_error("folder"), HasSubstr("Is a directory"));
  EXPECT_THAT(containers->list_files(id), ElementsAre(ContainerFile{"/mnt/data/folder/file", 3}));
}

TEST_F(ContainerFiles, WhatIsTooLargeOrDeepIsRefused) {
  run("truncate -s 1T sparse; mkdir -p $(printf 'd/%.0s' $(seq 65))");
  EXPECT_THAT(fetch_error("sparse"), HasSubstr("it has 1099511627776 bytes, and max_bytes is 268435456"));
  EXPECT_THAT(error_of([&] { containers->list_files(id); }), HasSubstr("over the limit of 64 levels"));
  EXPECT_THAT(containers->list_files(id, "d"), IsEmpty());
}

}  // namespace
}  // namespace toolcell::containers
