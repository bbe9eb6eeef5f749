#include "policy/shell_script.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace toolcell::policy {
namespace {

using namespace std::string_view_literals;

constexpr auto name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"sv;
constexpr auto word_ends = " \t\n;&|()<>"sv;
constexpr int max_nesting = 32;

constexpr std::array keywords{"!"sv,  "{"sv,   "}"sv,  "if"sv,   "then"sv,  "elif"sv,  "else"sv,
                              "fi"sv, "for"sv, "do"sv, "done"sv, "while"sv, "until"sv, "select"sv};
/// After these the grammar is no longer that of commands.
constexpr std::array unsupported_keywords{"case"sv, "function"sv, "coproc"sv, "[["sv};

bool is_assignment(std::string_view word) {
  const auto end = word.find_first_not_of(name_characters);
  return end != 0 && end != std::string_view::npos && (word[end] == '=' || word.substr(end).starts_with("+="));
}

class Splitter {
 public:
  explicit Splitter(std::string_view text) : rest_(text) {}

  ShellScript split() && {
    if (rest_.find('\0') != std::string_view::npos) lower_to(Clarity::opaque);
    read_commands();
    return std::move(script_);
  }

 private:
  struct HereDocument {
    std::string delimiter;
    bool expands;
    bool strips_tabs;
  };

  void lower_to(Clarity clarity) { script_.clarity = std::max(script_.clarity, clarity); }

  void give_up() {
    lower_to(Clarity::opaque);
    rest_ = {};
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take(std::size_t count) {
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip_blank() { return skip(" ") || skip("\t") || skip("\\\n"); }

  /// The shell joins continued lines first, so the operator just read may be only the start of a longer one.
  void distrust_continuation() {
    if (rest_.starts_with("\\\n")) lower_to(Clarity::opaque);
  }

  /// Reads to the end of the script, or of the parentheses that it is in.
  void read_commands() {
    Command command;
    const auto finish = [&] {
      if (!command.empty()) script_.commands.push_back(std::exchange(command, {}));
    };
    while (!rest_.empty() && rest_.front() != ')') {
      if (skip_blank()) continue;
      if (rest_.front() == '#') {
        take(rest_.find('\n'));
      } else if (skip("\n")) {
        finish();
        skip_here_documents();
      } else if (skip("&&") || skip("|") || skip(";")) {
        finish();
      } else if (skip("&")) {
        lower_to(Clarity::involved);
        if (!rest_.starts_with('>')) finish();
      } else if (skip("(")) {
        // After a word it defines a function, fills an array or extends a glob.
        if (!command.empty()) lower_to(Clarity::opaque);
        read_parentheses();
      } else if (rest_.front() == '<' || rest_.front() == '>') {
        read_redirection();
      } else {
        add_word(command);
      }
    }
    finish();
    if (nesting_ == 0 && !rest_.empty()) give_up();
  }

  void read_parentheses() {
    lower_to(Clarity::involved);
    // Arithmetic evaluates the contents of variables, and so can run commands.
    if (rest_.starts_with('(') || nesting_ == max_nesting) give_up();
    distrust_continuation();
    ++nesting_;
    read_commands();
    --nesting_;
    if (!skip(")")) give_up();
  }

  void add_word(Command& command) {
    Word word = read_word();
    const bool is_descriptor = (rest_.starts_with('<') || rest_.starts_with('>')) &&
                               word.text.find_first_not_of("0123456789") == std::string_view::npos;
    if (is_descriptor) return;
    if (command.empty() && std::ranges::count(unsupported_keywords, word.text) > 0) lower_to(Clarity::opaque);
    if (command.empty() && (is_assignment(word.text) || std::ranges::count(keywords, word.text) > 0)) {
      lower_to(Clarity::involved);
    } else {
      command.push_back(std::move(word));
    }
  }

  void read_redirection() {
    lower_to(Clarity::involved);
    const auto operation = take(rest_.find_first_not_of("<>&|"));
    distrust_continuation();
    const bool strips_tabs = operation == "<<" && skip("-");
    while (skip_blank()) {
    }
    // `>&-` closes a descriptor, and bash starts a new word straight after it.
    if (operation.ends_with('&') && skip("-")) return;
    if (skip("(")) {
      read_parentheses();
      return;
    }
    const auto before = rest_;
    Word target = read_word();
    if (operation != "<<") return;
    const bool quoted = before.substr(0, before.size() - rest_.size()).find_first_of("'\"\\") != std::string_view::npos;
    if (!target.literal) lower_to(Clarity::opaque);
    here_documents_.push_back({.delimiter = std::move(target.text), .expands = !quoted, .strips_tabs = strips_tabs});
  }

  void skip_here_documents() {
    for (const HereDocument& document : std::exchange(here_documents_, {})) {
      if (nesting_ > 0) lower_to(Clarity::opaque);
      while (!rest_.empty()) {
        while (document.strips_tabs && skip("\t")) {
        }
        const auto line = take(rest_.find('\n'));
        skip("\n");
        if (line == document.delimiter) break;
        if (document.expands && line.find_first_of("$`\\") != std::string_view::npos) lower_to(Clarity::opaque);
      }
    }
  }

  Word read_word() {
    Word word{.literal = !rest_.starts_with('~')};
    bool in_brackets = false;
    while (!rest_.empty() && word_ends.find(rest_.front()) == std::string_view::npos) {
      if (skip("\\\n")) continue;
      const char next = take(1).front();
      if (next == '\\') {
        word.text += take(1);
      } else if (next == '\'') {
        word.text += take(rest_.find('\''));
        if (!skip("'")) give_up();
      } else if (next == '"') {
        read_double_quoted(word);
      } else if (next == '$' && (rest_.starts_with('\'') || rest_.starts_with('"'))) {
        give_up();
      } else {
        const bool closes = in_brackets && (next == ']' || (next == '}' && !word.text.ends_with('{')));
        if (next == '*' || next == '?' || closes) word.literal = false;
        in_brackets = in_brackets || next == '[' || next == '{';
        add_character(word, next);
      }
    }
    return word;
  }

  void read_double_quoted(Word& word) {
    while (!rest_.empty() && rest_.front() != '"') {
      if (skip("\\\n")) continue;
      const char next = take(1).front();
      if (next == '\\' && rest_.substr(0, 1).find_first_of("$`\"\\") == 0) {
        word.text += take(1);
      } else {
        add_character(word, next);
      }
    }
    if (!skip("\"")) give_up();
  }

  /// Adds a character that is not in single quotes, and reads the expansion that it may start.
  void add_character(Word& word, char character) {
    word.text += character;
    if (character == '`') give_up();
    if (character != '$') return;
    word.literal = false;
    if (skip("(")) {
      read_parentheses();
    } else if (skip("{")) {
      take(rest_.find_first_not_of(name_characters));
      if (!skip("}")) give_up();
    } else if (rest_.starts_with('[') || rest_.starts_with("\\\n")) {
      give_up();
    }
  }

  std::string_view rest_;
  ShellScript script_;
  /// Those whose text starts on the next line.
  std::vector<HereDocument> here_documents_;
  int nesting_ = 0;
};

}  // namespace

ShellScript split_script(std::string_view text) { return Splitter(text).split(); }

}  // namespace toolcell::policy
