#pragma once

// Text as lines, and the ways in which two lines can be alike.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::patch {

/// These two remove whatever Unicode counts as white space.
std::string_view trim_end(std::string_view text);
std::string_view trim(std::string_view text);

/// An index of the lines in a text of less than 4 GiB, which must outlive it.
class Lines {
 public:
  /// A final `terminator` starts no further line.
  explicit Lines(std::string_view text, char terminator = '\n');

  /// Adds an empty last line if the text is empty or ends with a terminator.
  void count_empty_tail();

  std::size_t size() const { return starts_.size() - 1; }
  /// A line without its terminator, be that LF, CRLF or CR.
  std::string_view operator[](std::size_t line) const;
  /// The lines from `first` up to `last`, with their terminators.
  std::string_view raw(std::size_t first, std::size_t last) const {
    return text_.substr(starts_[first], starts_[last] - starts_[first]);
  }
  std::string_view raw(std::size_t line) const { return raw(line, line + 1); }
  /// Empty for a last line that has none.
  std::string_view terminator(std::size_t line) const { return raw(line).substr((*this)[line].size()); }

 private:
  std::string_view text_;
  char terminator_;
  std::vector<std::uint32_t> starts_{0};
};

/// How loosely lines are compared. Each level allows all that the one before it does.
enum class MatchLevel { exact, trailing_space, outer_space, punctuation };

/// Two lines are alike at `level` if their keys are equal. The result may refer to `buffer`.
std::string_view comparison_key(std::string_view line, MatchLevel level, std::string& buffer);

bool are_alike(std::string_view a, std::string_view b, MatchLevel level);

/// Lines that are looked for together.
using Block = std::vector<std::string_view>;

}  // namespace toolcell::patch
