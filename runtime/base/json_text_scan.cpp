#include "base/json_text_scan.hpp"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell {
namespace {

constexpr auto npos = std::string_view::npos;

/// A bit for each byte of a block of text. Going through megabytes a byte at a time would cost a large result a tenth
/// of its time.
using Places = std::uint64_t;
constexpr std::size_t block_bytes = 64;

struct Block {
  Places quotes = 0;
  Places backslashes = 0;
  Places opening = 0;
  Places closing = 0;
  Places commas = 0;
};

/// Reads the first `block_bytes`.
Block classify(std::string_view bytes) {
  Block block;
  for (std::size_t at = 0; at < block_bytes; at += sizeof(__m128i)) {
    __m128i part;
    std::memcpy(&part, &bytes[at], sizeof part);
    const auto places_of = [&](char wanted) {
      return static_cast<Places>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8(wanted)))) << at;
    };
    block.quotes |= places_of('"');
    block.backslashes |= places_of('\\');
    block.opening |= places_of('[') | places_of('{');
    block.closing |= places_of(']') | places_of('}');
    block.commas |= places_of(',');
  }
  return block;
}

Block first_block(std::string_view text) {
  if (text.size() >= block_bytes) return classify(text);
  std::array<char, block_bytes> padded{};
  text.copy(padded.data(), padded.size());
  return classify({padded.data(), padded.size()});
}

/// From each opening quote up to its closing one: the places that have an odd number of quotes at or before them.
Places inside_strings(Places quotes) {
  for (std::size_t shift = 1; shift < block_bytes; shift *= 2) quotes ^= quotes << shift;
  return quotes;
}

/// Gives `visit` the position of each block from `at` on, and its brackets and commas outside strings, until it returns
/// false.
void scan_blocks(std::string_view json, std::size_t at, auto visit) {
  while (at < json.size()) {
    Block block = first_block(json.substr(at));
    // A quote after a backslash ends the block, so that every block starts outside a string and has no escape to track.
    const Places maybe_escaped = block.quotes & (block.backslashes << 1U);
    const Places before_escape = (maybe_escaped & -maybe_escaped) - 1;
    const Places quotes = block.quotes & before_escape;
    const Places inside = inside_strings(quotes);
    for (Places* places : {&block.opening, &block.closing, &block.commas}) *places &= before_escape & ~inside;
    if (!visit(at, block)) return;
    if (inside >> (block_bytes - 1) != 0) {
      at = closing_quote(json, at + std::bit_width(quotes) - 1) + 1;
    } else if (maybe_escaped != 0) {
      at = closing_quote(json, at + std::bit_width(before_escape)) + 1;
    } else {
      at += block_bytes;
    }
  }
}

/// The first bracket from `at` on that `is_wanted`, given whether it opens. Otherwise the end of the text.
std::size_t find_bracket(std::string_view json, std::size_t at, auto is_wanted) {
  std::size_t found = json.size();
  scan_blocks(json, at, [&](std::size_t start, const Block& block) {
    for (Places rest = block.opening | block.closing; rest != 0; rest &= rest - 1) {
      if (!is_wanted((rest & -rest & block.opening) != 0)) continue;
      found = start + static_cast<std::size_t>(std::countr_zero(rest));
      return false;
    }
    return true;
  });
  return found;
}

/// The position of the comma or bracket that follows the value which starts at `at`, or the end of the text.
std::size_t value_end(std::string_view json, std::size_t at) {
  for (; (at = json.find_first_of("\"[{]},", at)) < json.size(); ++at) {
    if (json[at] == '"') {
      at = closing_quote(json, at);
    } else if (json[at] == '[' || json[at] == '{') {
      at = find_bracket(json, at, [depth = std::size_t{0}](bool opens) mutable {
        depth = opens ? depth + 1 : depth - 1;
        return depth == 0;
      });
    } else {
      return at;
    }
  }
  return json.size();
}

/// The position of the last character of the comment that opens at `at`, or the end of the text.
std::size_t comment_end(std::string_view json, std::size_t at) {
  if (!json.substr(at).starts_with("/*")) return std::min(json.find_first_of("\r\n", at), json.size());
  return std::min(json.find("*/", at + 2), json.size()) + 1;
}

/// Whether `text` starts with an escape \uDx.., where x is one of `digits`.
bool starts_with_surrogate(std::string_view text, std::string_view digits) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) && digits.find(text[3]) != npos;
}

}  // namespace

std::size_t closing_quote(std::string_view json, std::size_t at) {
  while ((at = json.find('"', at + 1)) != npos) {
    const std::size_t backslashes = at - 1 - json.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at;
  }
  return json.size();
}

bool is_nested_deeper_than(std::string_view json, std::size_t levels) {
  const auto is_too_deep = [levels, depth = std::size_t{0}](bool opens) mutable {
    depth = opens ? depth + 1 : std::max<std::size_t>(depth, 1) - 1;
    return depth > levels;
  };
  return find_bracket(json, 0, is_too_deep) < json.size();
}

std::size_t count_values(std::string_view json) {
  std::size_t count = 1;
  scan_blocks(json, 0, [&](std::size_t, const Block& block) {
    count += static_cast<std::size_t>(std::popcount(block.opening | block.commas));
    return true;
  });
  return count;
}

std::optional<MemberCursor::Member> MemberCursor::next() {
  const std::size_t key = rest_.find('"');
  if (key == npos) return std::nullopt;
  const std::size_t key_end = closing_quote(rest_, key);
  const std::size_t colon = rest_.find(':', key_end);
  const std::size_t end = colon == npos ? rest_.size() : value_end(rest_, colon + 1);
  if (end == rest_.size()) return std::nullopt;
  const Member member{rest_.substr(key + 1, key_end - key - 1), trimmed(rest_.substr(colon + 1, end - colon - 1))};
  rest_ = rest_[end] == ',' ? rest_.substr(end) : std::string_view();
  return member;
}

std::string_view member_text(std::string_view object, std::string_view name) {
  for (MemberCursor members(object); const auto member = members.next();) {
    if (member->name == name) return member->value;
  }
  return {};
}

void narrow_to(std::string& text, std::string_view part) {
  const auto start = static_cast<std::size_t>(part.data() - text.data());
  text.resize(start + part.size());
  text.erase(0, start);
}

std::string with_part_replaced(std::string_view text, std::string_view part, std::string_view stand_in) {
  const auto start = static_cast<std::size_t>(part.data() - text.data());
  return concat(text.substr(0, start), stand_in, text.substr(start + part.size()));
}

void replace_lone_surrogate_escapes(std::string& json) {
  for (std::size_t at = 0; (at = json.find('\\', at)) != npos; at += 2) {
    const std::string_view rest = std::string_view(json).substr(at);
    if (starts_with_surrogate(rest, "89abAB") && starts_with_surrogate(rest.substr(6), "cdefCDEF")) {
      at += 6;
    } else if (starts_with_surrogate(rest, "89abcdefABCDEF")) {
      json.replace(at, 6, "\\ufffd");
    }
  }
}

std::string blank_trailing_commas(std::string_view json_with_comments) {
  std::string json(json_with_comments);
  std::size_t previous = npos;
  bool comma_follows_value = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char character = json[at];
    if (character == '/') {
      at = comment_end(json, at);
    } else if (static_cast<unsigned char>(character) > ' ') {
      if ((character == ']' || character == '}') && comma_follows_value) json[previous] = ' ';
      comma_follows_value = character == ',' && previous != npos && json[previous] != '[' && json[previous] != '{';
      if (character == '"') at = closing_quote(json, at);
      previous = at;
    }
  }
  return json;
}

}  // namespace toolcell
