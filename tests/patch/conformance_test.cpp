#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "fixtures.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;

struct Case {
  Json fields;
  Files table(const char* pointer) const { return fields.value(Json::json_pointer(pointer), Files{}); }
};

std::vector<Case> load_cases() {
  std::istringstream lines(read_file(TOOLCELL_SOURCE_DIR "/tests/patch/patches.jsonl", max_patch_bytes));
  std::vector<Case> cases;
  for (std::string line; std::getline(lines, line);) cases.push_back({parse_json(line)});
  return cases;
}

std::string name_of(const ::testing::TestParamInfo<Case>& info) {
  std::string name = info.param.fields["name"];
  std::ranges::replace_if(name, [](char c) { return c == '/' || c == '-'; }, '_');
  return name;
}

Patch patch_of(const Json& fields) {
  if (fields.contains("patch")) return fields["patch"].get<std::string_view>();
  const Json& operation = fields["operation"];
  const std::map<std::string, FileAction> actions{
      {"create_file", FileAction::create}, {"update_file", FileAction::update}, {"delete_file", FileAction::remove}};
  return PatchOperation{actions.at(operation["type"]), operation["path"].get<std::string_view>(),
                        operation.contains("diff") ? operation["diff"].get<std::string_view>() : ""};
}

fs::perms mode_of(const std::string& octal) { return static_cast<fs::perms>(std::stoi(octal, nullptr, 8)); }

class PatchConformance : public ::testing::TestWithParam<Case> {};

TEST_P(PatchConformance, GivesTheRecordedResult) {
  const Case& example = GetParam();
  const ScratchFolder scratch;
  const fs::path root = scratch.path() / "workspace";
  fs::create_directory(root);
  fs::create_directory(scratch.path() / "outside");
  for (const auto& [path, content] : example.table("/files")) scratch.write(root / path, content);
  for (const auto& [path, mode] : example.table("/modes")) fs::permissions(root / path, mode_of(mode));
  for (const auto& [path, target] : example.table("/symlinks")) fs::create_symlink(target, root / path);

  std::string failure = failure_of([&] { PatchWorkspace({.workspace = root}).apply(patch_of(example.fields)); });

  EXPECT_EQ(failure == "no failure", example.fields["expect"]["ok"].get<bool>()) << failure;
  EXPECT_EQ(files_in(root), example.table("/expect/files"));
  for (const auto& [path, mode] : example.table("/expect/modes")) {
    EXPECT_EQ(fs::status(root / path).permissions(), mode_of(mode));
  }
  for (const auto& [path, target] : example.table("/expect/symlinks")) EXPECT_EQ(fs::read_symlink(root / path), target);
  EXPECT_TRUE(fs::is_empty(scratch.path() / "outside"));

  // A fault in the patch is reported in the reference's words. Reasons that come from the system are our own.
  const std::string text = example.fields.value("reference_text", "");
  const bool blames_patch = text.starts_with("Invalid") || text.starts_with("apply_patch verification failed");
  if (blames_patch && text.find("Failed to read") == std::string::npos &&
      !example.fields.contains("reference_differs")) {
    if (const auto at = failure.find(root); at != std::string::npos)
      failure.replace(at, root.native().size(), "<root>");
    EXPECT_THAT(failure, ::testing::HasSubstr(text));
  }
}

INSTANTIATE_TEST_SUITE_P(Recorded, PatchConformance, ::testing::ValuesIn(load_cases()), name_of);

}  // namespace
}  // namespace toolcell::testing
