#include "patch/parse.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <optional>
#include <utility>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "patch/lines.hpp"

namespace toolcell::patch {
namespace {

constexpr std::string_view end_patch = "*** End Patch";
constexpr std::string_view end_of_file = "*** End of File";
constexpr std::string_view move_to = "*** Move to: ";
constexpr std::string_view environment_id = "*** Environment ID:";
constexpr std::array<std::pair<std::string_view, FileAction>, 3> headers{{{"*** Add File: ", FileAction::create},
                                                                          {"*** Delete File: ", FileAction::remove},
                                                                          {"*** Update File: ", FileAction::update}}};

std::optional<Section> read_header(std::string_view line) {
  for (const auto& [marker, action] : headers) {
    if (line.starts_with(marker)) return Section{.action = action, .path = line.substr(marker.size())};
  }
  return std::nullopt;
}

bool starts_hunk(std::string_view line) { return line.starts_with("@@ ") || trim_end(line) == "@@"; }

/// Only trailing padding is allowed here, since a leading space makes a context line.
bool ends_section(std::string_view line) {
  return line.starts_with('*') && (trim_end(line) == end_patch || read_header(trim_end(line)));
}

std::optional<HunkLine> read_hunk_line(std::string_view line) {
  if (line.empty()) return HunkLine{};
  if (line[0] == ' ') return HunkLine{HunkLine::Kind::context, line.substr(1)};
  if (line[0] == '-') return HunkLine{HunkLine::Kind::removed, line.substr(1)};
  if (line[0] == '+') return HunkLine{HunkLine::Kind::added, line.substr(1)};
  return std::nullopt;
}

std::string_view without_heredoc(std::string_view text) {
  const auto first_break = text.find('\n');
  const auto last_break = text.rfind('\n');
  if (first_break == last_break || !text.ends_with("EOF")) return text;
  const auto opening = trim_end(text.substr(0, first_break));
  if (opening != "<<EOF" && opening != "<<'EOF'" && opening != "<<\"EOF\"") return text;
  return trim(text.substr(first_break, last_break - first_break));
}

class Parser {
 public:
  Parser(Shape shape, std::string_view text) : shape_(shape), lines_(text), end_(lines_.size()) {}

  std::vector<Section> envelope() {
    if (done() || trim(take()) != begin_patch) fail_framing("first", begin_patch);
    if (done() || trim(lines_[--end_]) != end_patch) fail_framing("last", end_patch);
    if (!done() && trim(peek()).starts_with(environment_id)) take();
    std::vector<Section> sections;
    while (!done()) sections.push_back(section());
    if (sections.empty()) throw ToolError("patch rejected: empty patch", patch_error::invalid);
    return sections;
  }

  Section operation(const PatchOperation& operation) {
    Section section{.action = operation.action, .path = checked_path(operation.path)};
    if (section.action == FileAction::update) section.hunks = hunks();
    if (section.action == FileAction::create) {
      section.content = added_lines();
      if (!section.content.empty()) section.content.pop_back();
      if (!done() && !ends_section(peek())) fail(concat("Invalid Add File Line: ", peek()));
    }
    if (!done() && trim_end(peek()) == end_patch) take();
    skip_blank_lines();
    if (!done()) {
      fail(concat("Invalid Line: ", peek(), "\nA diff is for one file: it has no file headers, and nothing after '",
                  end_patch, "'."));
    }
    return section;
  }

 private:
  bool done() const { return next_ == end_; }
  std::string_view peek() const { return lines_[next_]; }
  std::string_view take() { return lines_[next_++]; }
  void skip_blank_lines() {
    while (!done() && trim(peek()).empty()) take();
  }

  Section section() {
    const auto header_line = next_;
    const auto header = trim(take());
    if (header == end_patch) fail_framing("last", end_patch);
    auto section = read_header(header);
    if (!section) {
      fail_at(header_line, concat('\'', header,
                                  "' is not a valid hunk header. Valid hunk headers: '*** Add File: {path}', "
                                  "'*** Delete File: {path}', '*** Update File: {path}'"));
    }
    section->path = checked_path(section->path);
    if (section->action == FileAction::create) section->content = added_lines();
    if (section->action == FileAction::update) {
      if (!done() && trim_end(peek()).starts_with(move_to)) {
        section->move_to = checked_path(trim_end(take()).substr(move_to.size()));
      }
      // Blank lines are padding before a first `@@`, but context if that is left out.
      const auto body = next_;
      skip_blank_lines();
      if (done() || !starts_hunk(peek())) next_ = body;
      section->hunks = hunks();
      if (section->hunks.empty()) {
        fail_at(header_line, concat("Update file hunk for path '", section->path, "' is empty"));
      }
    }
    return *std::move(section);
  }

  std::string added_lines() {
    std::string content;
    while (!done() && peek().starts_with('+')) content.append(take().substr(1)) += '\n';
    return content;
  }

  std::vector<Hunk> hunks() {
    std::vector<Hunk> hunks;
    while (!done() && !ends_section(peek())) {
      if (!hunks.empty() && !starts_hunk(peek())) {
        fail_line(concat("Expected update hunk to start with a @@ context marker, got: '", peek(), '\''));
      }
      hunks.push_back(hunk());
    }
    return hunks;
  }

  Hunk hunk() {
    Hunk hunk;
    read_anchors(hunk);
    for (; !done(); take()) {
      const auto line = read_hunk_line(peek());
      if (!line) break;
      hunk.lines.push_back(*line);
    }
    if (hunk.lines.empty()) fail_empty_hunk();
    if (!done() && trim_end(peek()) == end_of_file) {
      hunk.at_end_of_file = true;
      take();
      skip_blank_lines();
    }
    return hunk;
  }

  void read_anchors(Hunk& hunk) {
    for (bool first = true; !done() && starts_hunk(peek()) && (first || shape_ == Shape::operation); first = false) {
      hunk.stacked = !first;
      const auto line = take();
      if (trim_end(line) == "@@") continue;
      hunk.anchors.push_back((shape_ == Shape::envelope ? trim_end(line) : line).substr(3));
    }
  }

  std::string_view checked_path(std::string_view path) const {
    using namespace std::string_view_literals;
    if (path.empty() || path.size() >= PATH_MAX || path.find_first_of("\0\n"sv) != std::string_view::npos) {
      fail(concat("invalid patch: a path must have 1 to ", PATH_MAX - 1, " bytes, and no NUL or line break"));
    }
    return path;
  }

  [[noreturn]] void fail(std::string_view message) const { fail_verification(shape_, patch_error::invalid, message); }
  [[noreturn]] void fail_framing(std::string_view which, std::string_view marker) const {
    fail(concat("invalid patch: The ", which, " line of the patch must be '", marker, '\''));
  }
  [[noreturn]] void fail_at(std::size_t line, std::string_view message) const {
    fail(concat("invalid hunk at line ", line + 1, ", ", message));
  }
  [[noreturn]] void fail_line(std::string_view envelope_message) const {
    if (shape_ == Shape::operation) fail(concat("Invalid Line: ", peek()));
    fail_at(next_, envelope_message);
  }
  [[noreturn]] void fail_empty_hunk() const {
    if (!done() && !ends_section(peek()) && trim_end(peek()) != end_of_file) {
      fail_line(concat("Unexpected line found in update hunk: '", peek(),
                       "'. Every line should start with ' ' (context line), '+' (added line), or '-' (removed line)"));
    }
    if (shape_ == Shape::envelope) fail_at(next_, "Update hunk does not contain any lines");
    fail(concat("Nothing in this section - index=", next_, ' ', done() ? end_patch : peek()));
  }

  Shape shape_;
  Lines lines_;
  std::size_t next_ = 0;
  std::size_t end_;
};

}  // namespace

std::vector<Section> parse(const Patch& patch) {
  const Shape shape = shape_of(patch);
  const auto* operation = std::get_if<PatchOperation>(&patch);
  auto text = without_bom(operation ? operation->diff : std::get<std::string_view>(patch));
  if (text.size() > max_patch_bytes) {
    fail_verification(shape, patch_error::invalid,
                      concat("invalid patch: it is over the limit of ", max_patch_bytes, " bytes"));
  }
  if (!is_valid_utf8(text)) fail_verification(shape, patch_error::invalid, "invalid patch: it is not UTF-8");
  if (!operation) return Parser(shape, without_heredoc(trim(text))).envelope();

  if (text.ends_with('\r')) text.remove_suffix(1);
  std::vector<Section> sections;
  sections.push_back(Parser(shape, operation->action == FileAction::remove ? "" : text).operation(*operation));
  return sections;
}

void fail_verification(Shape shape, const char* code, std::string_view message) {
  throw ToolError(concat(shape == Shape::envelope ? "apply_patch verification failed: " : "", message), code);
}

}  // namespace toolcell::patch
