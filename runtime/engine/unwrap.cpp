#include "engine/unwrap.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <v8-exception.h>

#include "base/concat.hpp"
#include "base/text.hpp"

// Only the ends of the text are looked at here. What lies between them is judged by V8's parser, by whether it compiles
// in a frame that admits nothing else. What is removed turns into spaces, and what is added goes on a line 0.

namespace toolcell::engine {
namespace {

using bindings::Js;
constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view space = " \t\r\n";

std::string_view from(std::string_view text, std::size_t start) { return text.substr(std::min(start, text.size())); }

/// `text` without its leading space, comments and byte order mark.
std::string_view code_of(std::string_view text) {
  text = without_bom(text);
  while (true) {
    text = from(text, text.find_first_not_of(space));
    if (text.starts_with("//")) {
      text = from(text, text.find('\n'));
    } else if (const std::size_t end = text.starts_with("/*") ? text.find("*/", 2) : npos; end != npos) {
      text.remove_prefix(end + 2);
    } else {
      return text;
    }
  }
}

std::size_t start_of_code(std::string_view text) { return text.size() - code_of(text).size(); }

void blank(std::string& text, std::size_t start, std::size_t count) { text.replace(start, count, count, ' '); }

void remove_fence(std::string& text) {
  const std::size_t opening = start_of_code(text);
  if (!from(text, opening).starts_with("```")) return;
  const std::size_t body = text.find('\n', opening);
  const std::size_t end = text.find_last_not_of(space) + 1;
  const std::size_t closing = text.find_last_not_of('`', end - 1) + 1;
  if (body >= closing || end - closing < 3) return;
  blank(text, opening, body - opening);
  blank(text, closing, end - closing);
}

std::optional<v8::Local<v8::Module>> try_compile(const Js& js, std::string_view text, int first_line = 0) {
  const v8::TryCatch ignored(js.isolate());
  try {
    return compile(js, text, first_line);
  } catch (const bindings::JsThrew&) {
    return std::nullopt;
  }
}

/// Whether `text` is one function or arrow function, and no more.
bool is_function(const Js& js, std::string_view text) {
  std::string_view head = code_of(text);
  if (head.starts_with("async")) head = code_of(head.substr(std::string_view("async").size()));
  if (head.starts_with("function")) {
    // Nothing can follow a method that would call it or take a property of it.
    if (!try_compile(js, concat("class Frame { async method", from(head, head.find('(')), "\n}"))) return false;
  } else {
    const std::size_t end = head.starts_with('(') ? head.find(')') + 1 : head.find_first_of(" =");
    const bool nested = head.substr(0, end).find('(', 1) != npos;
    if (nested || !code_of(from(head, end)).starts_with("=>")) return false;
  }
  // The body of `do` is a single statement.
  return try_compile(js, concat("do frame =\n", text, "\nwhile (false)")).has_value();
}

/// The function that is all of `text`, apart from any `export default` or parentheses.
std::optional<std::string> lone_function(const Js& js, std::string text) {
  constexpr std::string_view exported = "export default ";
  if (code_of(text).starts_with(exported)) blank(text, start_of_code(text), exported.size());
  if (is_function(js, text)) return text;

  const std::size_t last = text.find_last_not_of("; \t\r\n");
  if (!code_of(text).starts_with('(') || text[last] != ')') return std::nullopt;
  blank(text, start_of_code(text), 1);
  blank(text, last, 1);
  return is_function(js, text) ? std::optional(std::move(text)) : std::nullopt;
}

/// A function that is exported directly would be called "default" in stack traces.
constexpr std::string_view maker = "export default () => ";

Program compile_as_body(const Js& js, std::string_view text) {
  // A module reserves the word `await`, so this compiles only if the top level has none.
  if (const auto module = try_compile(js, concat(maker, "() => {\n", text, "\n}"))) return {*module, true};
  const std::string unclosed = concat(maker, "async () => {\n", text);
  if (const auto module = try_compile(js, unclosed + "\n}")) return {*module, true, true};
  // Without our closing brace, the error is about the script's own text.
  compile(js, unclosed, 0);
  return {compile(js, text)};
}

}  // namespace

Program compile_leniently(const Js& js, std::string_view source) {
  std::string text(source);
  remove_fence(text);
  if (text.starts_with("#!")) text.replace(0, 2, "//");
  if (const std::optional<std::string> function = lone_function(js, text)) {
    if (const auto module = try_compile(js, concat(maker, '\n', *function))) return {*module, true};
  }

  bool returns = false;
  {
    const v8::TryCatch compiling(js.isolate());
    try {
      return {compile(js, text)};
    } catch (const bindings::JsThrew&) {
      returns = js.utf8(compiling.Exception()) == "SyntaxError: Illegal return statement";
    }
  }
  // Compiling the text again raises its error for the caller.
  return returns ? compile_as_body(js, text) : Program{compile(js, text)};
}

}  // namespace toolcell::engine
