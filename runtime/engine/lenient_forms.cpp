#include "engine/lenient_forms.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "source/tokens.hpp"

// Only the ends of the text are looked at here. What lies between them is judged by V8's parser, by whether it compiles
// in a frame that admits nothing else. What is removed turns into spaces, and what is added goes on a line 0.

namespace toolcell::engine {
namespace {

using bindings::Js;
using source::without_leading_comments;
using Export = CompiledScript::Export;
constexpr std::size_t npos = std::string_view::npos;

std::string_view from(std::string_view text, std::size_t start) { return text.substr(std::min(start, text.size())); }

std::size_t start_of_code(std::string_view text) { return text.size() - without_leading_comments(text).size(); }

void blank(std::string& text, std::size_t start, std::size_t count) { text.replace(start, count, count, ' '); }

bool compiles(const Js& js, std::string_view text) { return try_compile(js, text, 0).has_value(); }

/// Whether `text` is one function or arrow function, and no more.
bool is_function(const Js& js, std::string_view text) {
  std::string_view head = without_leading_comments(text);
  if (head.starts_with("async")) head = without_leading_comments(head.substr(std::string_view("async").size()));
  if (head.starts_with("function")) {
    // Nothing can follow a method that would call it or take a property of it.
    if (!compiles(js, concat("class Frame { async method", from(head, head.find('(')), "\n}"))) return false;
  } else {
    const std::size_t end = head.starts_with('(') ? head.find(')') + 1 : head.find_first_of(" =");
    const bool nested = head.substr(0, end).find('(', 1) != npos;
    if (nested || !without_leading_comments(from(head, end)).starts_with("=>")) return false;
  }
  // The body of `do` is a single statement.
  return compiles(js, concat("do frame =\n", text, "\nwhile (false)"));
}

/// The function that is all of `text`, apart from any `export default` or parentheses.
std::optional<std::string> lone_function(const Js& js, std::string text) {
  constexpr std::string_view exported = "export default ";
  if (without_leading_comments(text).starts_with(exported)) blank(text, start_of_code(text), exported.size());
  if (is_function(js, text)) return text;

  const std::size_t last = text.find_last_not_of("; \t\r\n");
  if (!without_leading_comments(text).starts_with('(') || text[last] != ')') return std::nullopt;
  blank(text, start_of_code(text), 1);
  blank(text, last, 1);
  return is_function(js, text) ? std::optional(std::move(text)) : std::nullopt;
}

/// A function that is exported directly would be called "default" in stack traces.
constexpr std::string_view maker = "export default () => ";

CompiledScript compile_as_body(const Js& js, std::string_view text) {
  // A module reserves the word `await`, so this compiles only if the top level has none.
  if (const auto module = try_compile(js, concat(maker, "() => {\n", text, "\n}"), 0))
    return {*module, Export::function};
  const std::string unclosed = concat(maker, "async () => {\n", text);
  if (const auto module = try_compile(js, unclosed + "\n}", 0)) return {*module, Export::function_that_awaits};
  // Without our closing brace, the error is about the script's own text.
  compile_module(js, unclosed, 0);
  return {compile_module(js, text)};
}

}  // namespace

std::string without_fence(std::string_view source) {
  std::string text(source);
  if (text.starts_with("#!")) text.replace(0, 2, "//");
  const std::size_t opening = start_of_code(text);
  if (!from(text, opening).starts_with("```")) return text;
  const std::size_t body = text.find('\n', opening);
  const std::size_t end = trimmed_end(text).size();
  const std::size_t closing = text.find_last_not_of('`', end - 1) + 1;
  if (body >= closing || end - closing < 3) return text;
  blank(text, opening, body - opening);
  blank(text, closing, end - closing);
  return text;
}

std::optional<CompiledScript> compile_lone_function(const Js& js, std::string_view text) {
  const std::optional<std::string> function = lone_function(js, std::string(text));
  const auto module = function ? try_compile(js, concat(maker, '\n', *function), 0) : std::nullopt;
  return module ? std::optional(CompiledScript{*module, Export::function}) : std::nullopt;
}

CompiledScript compile_allowing_return(const Js& js, std::string_view text) {
  std::string error;
  if (const auto module = try_compile(js, text, 1, &error)) return {*module};
  if (error == "SyntaxError: Illegal return statement") return compile_as_body(js, text);
  // Compiling the text again raises its error for the caller.
  return {compile_module(js, text)};
}

}  // namespace toolcell::engine
