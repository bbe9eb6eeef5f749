#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <toolcell/patch.hpp>

namespace toolcell::patch {

inline constexpr std::string_view begin_patch = "*** Begin Patch";

/// The two shapes share a syntax for hunks, but apply them by rules that differ in many details.
enum class Shape { envelope, operation };

struct HunkLine {
  enum class Kind { context, removed, added };
  Kind kind = Kind::context;
  std::string_view text{};
};

struct Hunk {
  std::vector<std::string_view> anchors{};
  /// It starts with several `@@` lines, and so each of its anchors must be found.
  bool stacked = false;
  std::vector<HunkLine> lines{};
  bool at_end_of_file = false;
};

/// What a patch does to one file.
struct Section {
  FileAction action = FileAction::update;
  std::string_view path{};
  std::string_view move_to{};
  /// Of a file that is created.
  std::string content{};
  std::vector<Hunk> hunks{};
};

inline Shape shape_of(const Patch& patch) {
  return std::holds_alternative<PatchOperation>(patch) ? Shape::operation : Shape::envelope;
}

/// The sections refer to the patch's text. Throws ToolError.
std::vector<Section> parse(const Patch& patch);

/// Throws the ToolError for a fault that is found before anything is written.
[[noreturn]] void fail_verification(Shape shape, const char* code, std::string_view message);

}  // namespace toolcell::patch
