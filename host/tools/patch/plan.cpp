#include <set>
#include <system_error>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/utf8.hpp"
#include "patch/hunks.hpp"
#include "patch/parse.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;
using patch::Section;
using patch::Shape;

class Planner {
 public:
  Planner(Shape shape, const FileReader& read, fs::path folder)
      : shape_(shape), read_(read), folder_(std::move(folder)) {}

  FileChange plan(Section section) {
    const fs::path path = normalised(section.path);
    claim(path);
    FileChange change{.action = section.action, .path = std::string(section.path)};
    switch (section.action) {
      case FileAction::create:
        change.before = read(path, "Failed to read ");
        if (change.before && shape_ == Shape::operation) fail("Failed to create ", path, "it exists already");
        change.after = std::move(section.content);
        break;
      case FileAction::remove:
        change.before = read_existing(path, "Failed to read ", shape_ == Shape::envelope);
        break;
      case FileAction::update: {
        auto before = read_existing(path, "Failed to read file to update ", true);
        auto [text, edits] = apply_hunks(before, section.hunks, shape_, path.native());
        change.before = std::move(before);
        change.after = std::move(text);
        change.edits = std::move(edits);
        break;
      }
    }
    if (const auto destination = normalised(section.move_to); !section.move_to.empty() && destination != path) {
      claim(destination);
      change.move_to = section.move_to;
      change.overwritten = read(destination, "Failed to read ");
    }
    return change;
  }

 private:
  fs::path normalised(std::string_view path) const { return (folder_ / path).lexically_normal(); }

  void claim(const fs::path& path) {
    if (claimed_.insert(path).second) return;
    fail_verification(shape_, patch_error::invalid, "invalid patch: multiple operations target " + path.native());
  }

  std::optional<std::string> read(const fs::path& path, std::string_view failure) const {
    if (!path.has_filename()) fail(failure, path, "it names a folder");
    try {
      auto content = read_(path);
      if (content && content->size() > max_patch_bytes) {
        fail(failure, path, concat("it is over the limit of ", max_patch_bytes, " bytes"));
      }
      return content;
    } catch (const std::system_error& error) {
      fail(failure, path, error.what());
    }
  }

  std::string read_existing(const fs::path& path, std::string_view failure, bool must_be_text) const {
    auto content = read(path, failure);
    if (!content) fail(failure, path, "No such file or directory");
    if (must_be_text && !is_valid_utf8(*content)) fail(failure, path, "it is not UTF-8 text");
    return *std::move(content);
  }

  [[noreturn]] void fail(std::string_view failure, const fs::path& path, std::string_view reason) const {
    fail_verification(shape_, patch_error::mismatch, concat(failure, path.native(), ": ", reason));
  }

  Shape shape_;
  const FileReader& read_;
  fs::path folder_;
  std::set<fs::path> claimed_;
};

}  // namespace

PatchPlan plan_patch(const Patch& patch, const FileReader& read, const fs::path& folder) {
  const Shape shape = patch::shape_of(patch);
  PatchPlan plan{.folder = folder, .follows_links = shape == Shape::envelope};
  Planner planner(shape, read, folder);
  for (auto& section : patch::parse(patch)) plan.changes.push_back(planner.plan(std::move(section)));
  return plan;
}

}  // namespace toolcell
