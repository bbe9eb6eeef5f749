#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace toolcell::policy {

struct Word {
  /// Without its quoting.
  std::string text{};
  /// False if the shell would expand it, so that `text` is not what the program receives.
  bool literal = true;
};

/// A program and its arguments. Never empty.
using Command = std::vector<Word>;

/// From the best understood to the least.
enum class Clarity {
  /// Nothing but commands joined by `&&`, `||`, `|`, `;` and newlines.
  plain,
  /// Its commands were found, but it does more: it redirects, substitutes, assigns or has control flow.
  involved,
  /// It may run commands other than those found.
  opaque,
};

struct ShellScript {
  std::vector<Command> commands{};
  Clarity clarity = Clarity::plain;
};

/// Finds the commands of a script in the syntax of sh and bash, in linear time.
ShellScript split_script(std::string_view text);

}  // namespace toolcell::policy
