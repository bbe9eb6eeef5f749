#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace toolcell::catalog {

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// The lines of `text` that are not blank, trimmed. A line ends wherever JavaScript would end a `//` comment.
std::vector<std::string> lines_of(std::string_view text);

/// The first line of `text` that is not blank, trimmed.
std::string_view first_line(std::string_view text);

/// `markdown` as trimmed UTF-8, with any code block that it leaves open closed, so that it cannot swallow what follows.
std::string closed_markdown(std::string_view markdown);

}  // namespace toolcell::catalog
