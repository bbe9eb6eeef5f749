#pragma once

// A rough reading of JavaScript that need not be valid.

#include <cstddef>
#include <string_view>
#include <vector>

#include "protocol/messages.hpp"

namespace toolcell::cells {

/// A run of plain text in a template literal, as offsets in the source.
struct TemplateText {
  std::size_t begin = 0;
  /// Where the backtick or `${` that ends it stands.
  std::size_t end = 0;
  /// The literal follows a tag such as String.raw.
  bool tagged = false;
};

/// In the order of the source.
std::vector<TemplateText> template_texts(std::string_view source);

/// The offset of a place that a cell has named, or the source's size if there is no such place.
std::size_t offset_of(const protocol::Location& place, std::string_view source);

/// `source` without its leading space and comments.
std::string_view without_leading_comments(std::string_view source);

bool is_name_character(char character);

/// The identifier that `text` starts with, which may be empty. A very long one is cut.
std::string_view leading_name(std::string_view text);

}  // namespace toolcell::cells
