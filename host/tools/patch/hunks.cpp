#include "patch/hunks.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <utility>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "patch/block_search.hpp"
#include "patch/lines.hpp"
#include "patch/nearest_lines.hpp"

namespace toolcell::patch {
namespace {

using Kind = HunkLine::Kind;

constexpr std::array all_levels{MatchLevel::exact, MatchLevel::trailing_space, MatchLevel::outer_space,
                                MatchLevel::punctuation};

struct Replacement {
  std::size_t line = 0;
  std::size_t removed = 0;
  std::vector<std::string_view> added{};
  /// It belongs at the end of the file, after whatever other hunks add there.
  bool is_appended = false;
};

Block old_block(std::span<const HunkLine> lines) {
  Block block;
  for (const auto& line : lines) {
    if (line.kind != Kind::added) block.push_back(line.text);
  }
  return block;
}

/// Takes a final empty line off one side of a hunk: the side without the lines of kind `other_side`.
void drop_final_empty_line(std::vector<HunkLine>& lines, Kind other_side) {
  const auto last =
      std::ranges::find_if(std::views::reverse(lines), [&](auto line) { return line.kind != other_side; });
  if (last == lines.rend() || !last->text.empty()) return;
  if (last->kind == Kind::context) {
    last->kind = other_side;
  } else {
    lines.erase(std::prev(last.base()));
  }
}

/// Finds where each hunk belongs, moving a cursor down the file.
class HunkLocator {
 public:
  HunkLocator(const Lines& file, std::span<const Hunk> hunks, Shape shape, std::string_view name)
      : file_(file), hunks_(hunks), shape_(shape), name_(name) {
    for (const Hunk& hunk : hunks) {
      for (const auto anchor : hunk.anchors) blocks_.push_back({anchor});
      blocks_.push_back(old_block(hunk.lines));
    }
  }

  /// In file order.
  std::vector<Replacement> replacements() && {
    for (const Hunk& hunk : hunks_) place(hunk);
    std::ranges::stable_sort(replacements_, {},
                             [](const Replacement& each) { return std::pair(each.line, each.is_appended); });
    return std::move(replacements_);
  }

 private:
  enum class Anchor { none, found, missing };

  bool is_envelope() const { return shape_ == Shape::envelope; }
  std::span<const MatchLevel> levels() const { return std::span(all_levels).first(is_envelope() ? 4 : 3); }
  /// The end of the file, before any empty tail that counts as a line.
  std::size_t end() const { return file_.size() - (file_.size() > 0 && file_.raw(file_.size() - 1).empty() ? 1 : 0); }

  /// Most patches match exactly, and never pay for the other levels.
  const BlockSearch& search(MatchLevel level) {
    auto& search = searches_.at(static_cast<std::size_t>(level));
    return search ? *search : search.emplace(file_, blocks_, level);
  }

  void place(const Hunk& hunk) {
    const Anchor anchor = pass_anchors(hunk);
    if (try_to_place(hunk, anchor)) return;
    const Block block = old_block(hunk.lines);
    if (!is_envelope()) {
      fail_not_found(concat(hunk.at_end_of_file ? "Invalid EOF Context " : "Invalid Context ", cursor_), block);
    }
    if (block.back().empty()) {
      // That line may stand for the file's final newline, or be a gap before the next section.
      Hunk shorter = hunk;
      drop_final_empty_line(shorter.lines, Kind::added);
      drop_final_empty_line(shorter.lines, Kind::removed);
      if (try_to_place(shorter, anchor)) return;
    }
    fail_not_found(concat("Failed to find expected lines in ", name_), block);
  }

  bool try_to_place(const Hunk& hunk, Anchor anchor) {
    const Block block = old_block(hunk.lines);
    if (block.empty()) {
      const auto line = record(hunk.lines, insertion_point(hunk, anchor));
      // An envelope may append first and edit further up afterwards.
      if (!is_envelope()) cursor_ = line;
      if (is_envelope() && !hunk.lines.empty() && (hunk.at_end_of_file || anchor == Anchor::none))
        replacements_.back().is_appended = true;
      return true;
    }
    const auto line = find(block, hunk, anchor);
    if (line) cursor_ = record(hunk.lines, *line);
    return line.has_value();
  }

  Anchor pass_anchors(const Hunk& hunk) {
    for (bool first = true; const auto anchor : hunk.anchors) {
      if (pass_anchor({anchor}, std::exchange(first, false))) continue;
      if (is_envelope()) {
        fail(concat("Failed to find context '", anchor, "' in ", name_,
                    describe_nearest_lines(file_, {anchor}, cursor_)));
      }
      if (hunk.stacked) fail_not_found(concat("Invalid Anchor ", cursor_), {anchor});
      return Anchor::missing;
    }
    return hunk.anchors.empty() ? Anchor::none : Anchor::found;
  }

  bool pass_anchor(const Block& anchor, bool is_first) {
    return std::ranges::any_of(levels(), [&](MatchLevel level) {
      if (!is_envelope()) {
        if (level == MatchLevel::trailing_space) return false;
        // An operation may name the same function or class for several hunks.
        if (is_first && search(level).occurs_above(anchor, cursor_)) return true;
      }
      const auto match = search(level).find(anchor, cursor_);
      if (match) cursor_ = match->line + 1;
      return match.has_value();
    });
  }

  std::size_t insertion_point(const Hunk& hunk, Anchor anchor) const {
    if (hunk.at_end_of_file || (is_envelope() && anchor == Anchor::none)) return std::max(cursor_, end());
    if (anchor == Anchor::missing && cursor_ < end()) {
      fail_not_found(concat("Invalid Anchor ", cursor_), hunk.anchors);
    }
    return cursor_;
  }

  std::optional<std::size_t> find(const Block& block, const Hunk& hunk, Anchor anchor) {
    if (hunk.at_end_of_file) {
      if (ends_file(block)) return end() - block.size();
      if (is_envelope()) return std::nullopt;
    }
    for (const MatchLevel level : levels()) {
      const auto match = search(level).find(block, cursor_);
      if (!match) continue;
      const bool is_guess = anchor == Anchor::missing || (anchor == Anchor::none && level >= MatchLevel::outer_space);
      if (is_guess && match->last != match->line) fail_ambiguous(block, *match, hunk);
      return match->line;
    }
    return std::nullopt;
  }

  bool ends_file(const Block& block) const {
    if (end() < cursor_ + block.size()) return false;
    auto line = end() - block.size();
    return std::ranges::all_of(block, [&](auto text) { return are_alike(file_[line++], text, levels().back()); });
  }

  /// Context lines are left out, so that they keep the file's own bytes. Returns the line after the hunk.
  std::size_t record(std::span<const HunkLine> lines, std::size_t line) {
    Replacement* run = nullptr;
    for (const auto& [kind, text] : lines) {
      if (kind == Kind::context) {
        run = nullptr;
      } else {
        if (!run) run = &replacements_.emplace_back(Replacement{.line = line});
        if (kind == Kind::added) run->added.push_back(text);
        if (kind == Kind::removed) ++run->removed;
      }
      if (kind != Kind::added) ++line;
    }
    return line;
  }

  [[noreturn]] void fail(std::string_view message) const { fail_verification(shape_, patch_error::mismatch, message); }
  [[noreturn]] void fail_not_found(std::string_view heading, const Block& block) const {
    fail(concat(heading, ":\n", join(block, "\n"), describe_nearest_lines(file_, block, cursor_)));
  }
  [[noreturn]] void fail_ambiguous(const Block& block, BlockSearch::Match match, const Hunk& hunk) const {
    fail(concat("Found more than one place for these lines in ", name_, ":\n", join(block, "\n"),
                "\n\nThey fit at line ", match.line + 1, " and at line ", match.last + 1,
                hunk.anchors.empty() ? ", but nowhere exactly" : concat(", and no line is '", hunk.anchors[0], '\''),
                ". Copy the lines exactly, add context, or put a whole line from above the change after @@."));
  }

  const Lines& file_;
  std::span<const Hunk> hunks_;
  Shape shape_;
  std::string_view name_;
  std::vector<Block> blocks_;
  std::array<std::optional<BlockSearch>, all_levels.size()> searches_;
  std::size_t cursor_ = 0;
  std::vector<Replacement> replacements_;
};

/// Writes the new text. Unchanged lines keep their terminators, and added lines get that of the file's first line.
class EditWriter {
 public:
  EditWriter(const Lines& file, bool has_bom) : file_(file), has_bom_(has_bom), text_(has_bom ? byte_order_mark : "") {
    if (file.size() > 0 && !file.terminator(0).empty()) newline_ = file.terminator(0);
    text_.reserve(file.raw(0, file.size()).size());
  }

  void replace(const Replacement& replacement) {
    keep_until(replacement.line);
    next_ += replacement.removed;
    for (const auto line : replacement.added) {
      text_ += has_bom_ ? without_bom(line) : line;
      end_line();
    }
  }

  /// An envelope ends every line. An operation only separates them, and has counted the empty tail as one.
  std::string finish(Shape shape) && {
    keep_until(file_.size());
    if (shape == Shape::operation) text_.resize(text_.size() - last_terminator_.size());
    return std::move(text_);
  }

 private:
  void keep_until(std::size_t line) {
    if (line <= next_) return;
    text_ += file_.raw(std::exchange(next_, line), line);
    last_terminator_ = file_.terminator(line - 1);
    if (last_terminator_.empty()) end_line();
  }

  void end_line() {
    text_ += newline_;
    last_terminator_ = newline_;
  }

  const Lines& file_;
  bool has_bom_;
  std::string text_;
  std::string_view newline_ = "\n";
  std::string_view last_terminator_;
  std::size_t next_ = 0;
};

}  // namespace

EditedText apply_hunks(std::string_view original, std::span<const Hunk> hunks, Shape shape, std::string_view name) {
  const auto body = without_bom(original);
  Lines file(body, body.find('\n') == std::string_view::npos ? '\r' : '\n');
  const std::size_t real_lines = file.size();
  if (shape == Shape::operation) file.count_empty_tail();

  EditedText edited;
  EditWriter writer(file, body.size() < original.size());
  for (const auto& replacement : HunkLocator(file, hunks, shape, name).replacements()) {
    writer.replace(replacement);
    const std::size_t line = std::min(replacement.line, real_lines);
    edited.edits.push_back({line, std::min(replacement.removed, real_lines - line), replacement.added.size()});
  }
  edited.text = std::move(writer).finish(shape);
  return edited;
}

}  // namespace toolcell::patch
