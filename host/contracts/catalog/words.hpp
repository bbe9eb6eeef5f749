#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace toolcell::catalog {

/// Gives `use` each word of `text` that is worth searching for, in lower case and without its ending. A word in
/// camelCase comes in its parts and whole, so that "GitHub" meets both "github" and "git_hub".
void for_each_word(std::string_view text, const std::function<void(const std::string&)>& use);

}  // namespace toolcell::catalog
