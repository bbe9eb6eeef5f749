#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace toolcell::catalog {

struct Word {
  std::string_view spelling;
  /// In lower case and without its ending.
  std::string stem;
  /// It is a compound, such as "GitHub" or "re-run", whose parts come as words too.
  bool repeats_parts;
};

/// Gives `use` each word of `text` that is worth searching for. A compound comes in its parts and whole, so that
/// "GitHub" matches both "github" and "git_hub".
void for_each_word(std::string_view text, const std::function<void(const Word&)>& use);

}  // namespace toolcell::catalog
