#include "patch/lines.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace toolcell::patch {
namespace {

constexpr std::string_view ascii_spaces = " \t\n\v\f\r";
constexpr auto wide_spaces = std::to_array<std::string_view>(
    {"\u0085", "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007",
     "\u2008", "\u2009", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"});

/// The characters from `first` to `last` stand for `plain`. UTF-8 sorts as its code points do.
struct Folding {
  std::string_view first;
  std::string_view last;
  char plain;
};
constexpr auto foldings = std::to_array<Folding>({{"\u2010", "\u2015", '-'},
                                                  {"\u2212", "\u2212", '-'},
                                                  {"\u2018", "\u201B", '\''},
                                                  {"\u201C", "\u201F", '"'},
                                                  {"\u00A0", "\u00A0", ' '},
                                                  {"\u2002", "\u200A", ' '},
                                                  {"\u202F", "\u202F", ' '},
                                                  {"\u205F", "\u205F", ' '},
                                                  {"\u3000", "\u3000", ' '}});

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

/// The length of the white space at one edge of a text, whose outermost byte is `edge`.
std::size_t space_length(char edge, const auto& is_at_edge) {
  if (is_ascii(edge)) return ascii_spaces.find(edge) == std::string_view::npos ? 0 : 1;
  const auto* space = std::ranges::find_if(wide_spaces, is_at_edge);
  return space == wide_spaces.end() ? 0 : space->size();
}

std::string_view fold_punctuation(std::string_view text, std::string& buffer) {
  if (std::ranges::all_of(text, is_ascii)) return text;
  const auto starts_text = [&](const Folding& folding) {
    const auto character = text.substr(0, folding.first.size());
    return character.size() == folding.first.size() && folding.first <= character && character <= folding.last;
  };
  buffer.clear();
  while (!text.empty()) {
    const auto* folding = is_ascii(text.front()) ? foldings.end() : std::ranges::find_if(foldings, starts_text);
    const bool folds = folding != foldings.end();
    buffer += folds ? folding->plain : text.front();
    text.remove_prefix(folds ? folding->first.size() : 1);
  }
  return buffer;
}

}  // namespace

std::string_view trim_end(std::string_view text) {
  while (!text.empty()) {
    const auto length = space_length(text.back(), [&](auto space) { return text.ends_with(space); });
    if (length == 0) break;
    text.remove_suffix(length);
  }
  return text;
}

std::string_view trim(std::string_view text) {
  while (!text.empty()) {
    const auto length = space_length(text.front(), [&](auto space) { return text.starts_with(space); });
    if (length == 0) break;
    text.remove_prefix(length);
  }
  return trim_end(text);
}

Lines::Lines(std::string_view text, char terminator) : text_(text), terminator_(terminator) {
  while (starts_.back() < text.size()) {
    const auto last = std::min(text.find(terminator, starts_.back()), text.size() - 1);
    starts_.push_back(static_cast<std::uint32_t>(last + 1));
  }
}

void Lines::count_empty_tail() {
  if (text_.empty() || text_.back() == terminator_) starts_.push_back(starts_.back());
}

std::string_view Lines::operator[](std::size_t line) const {
  auto text = raw(line);
  if (text.ends_with(terminator_)) text.remove_suffix(text.ends_with("\r\n") ? 2 : 1);
  return text;
}

std::string_view comparison_key(std::string_view line, MatchLevel level, std::string& buffer) {
  line = without_bom(line);
  if (level == MatchLevel::exact) return line;
  if (level == MatchLevel::trailing_space) return trim_end(line);
  return level == MatchLevel::outer_space ? trim(line) : fold_punctuation(trim(line), buffer);
}

bool are_alike(std::string_view a, std::string_view b, MatchLevel level) {
  std::string a_buffer;
  std::string b_buffer;
  return comparison_key(a, level, a_buffer) == comparison_key(b, level, b_buffer);
}

}  // namespace toolcell::patch
