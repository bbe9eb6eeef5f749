#include "cells/hints.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "cells/name_hints.hpp"
#include "source/last_expression.hpp"
#include "source/tokens.hpp"

namespace toolcell::cells {
namespace {

using source::leading_name;
using source::without_leading_comments;
using Hint = std::optional<std::string>;
constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t most_hints = 6;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != npos; }

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

std::size_t line_number_at(std::string_view source, std::size_t offset) {
  return static_cast<std::size_t>(std::ranges::count(source.substr(0, offset), '\n')) + 1;
}

/// The code inside an opening Markdown fence, which would otherwise be read as one template literal.
std::string_view after_fence(std::string_view code) {
  return code.starts_with("```") ? code.substr(std::min(code.find('\n'), code.size())) : code;
}

struct Failure {
  /// The first line of the error.
  std::string_view message;
  std::string_view source;
  /// The source from its first token on.
  std::string_view code;
  std::vector<source::Token> tokens;
  /// The source before the failing place, and from it on. Both are empty if the place is unknown.
  std::string_view before{};
  std::string_view after{};
  bool syntax = false;
  bool lenient = false;
  bool strips_types = false;

  std::string_view line_before() const { return before.substr(before.rfind('\n') + 1); }
  std::string_view line() const {
    return source.substr(before.size() - line_before().size(),
                         line_before().size() + after.substr(0, after.find('\n')).size());
  }

  std::size_t end_of(const source::Token& token) const {
    return static_cast<std::size_t>(token.text.data() - source.data()) + token.text.size();
  }
  bool has_top_level(std::string_view keyword) const {
    const auto is_statement = [&](const source::Token& previous, const source::Token& token) {
      return token.is(keyword) && token.depth == 0 && !previous.is(".");
    };
    return (!tokens.empty() && tokens.front().is(keyword)) ||
           std::ranges::adjacent_find(tokens, is_statement) != tokens.end();
  }
};

bool closes_template(const source::Token& token) {
  return token.kind == source::TokenKind::template_text && token.text.size() > 1 && token.text.ends_with('`');
}

Hint fence(const Failure& failure) {
  // Lenient mode removes a fence, so only the failures that a fence itself brings about count.
  const bool calls_fence = failure.code.starts_with("```") && failure.message.starts_with("TypeError: \"\" is not");
  const bool after_prose = failure.syntax && !contains(failure.before, "```") && contains(failure.after, "\n```j");
  const bool split_by_fence = failure.syntax && failure.code.starts_with("```") && failure.line_before().ends_with('`');
  if (!calls_fence && !after_prose && !split_by_fence) return {};
  return "Send the JavaScript alone, without a Markdown fence or prose around it.";
}

Hint closed_patch(const Failure& failure) {
  const std::size_t patch = failure.source.find("*** Begin Patch");
  const std::size_t patch_end = failure.source.find("*** End Patch", patch);
  if (patch_end == npos || failure.before.size() > patch_end) return {};
  const auto opening =
      std::ranges::find_if(failure.tokens, [&](const auto& one) { return failure.end_of(one) > patch; });
  if (opening == failure.tokens.end() || opening->kind != source::TokenKind::template_text) return {};
  const auto closing = std::find_if(opening, failure.tokens.end(), closes_template);
  if (closing == failure.tokens.end() || failure.end_of(*closing) > patch_end) return {};
  if (failure.before.size() < failure.end_of(*opening) - opening->text.size()) return {};
  return concat("The backtick on line ", line_number_at(failure.source, failure.end_of(*closing)),
                " closed the template literal before the patch's end: write each backtick in a patch as \\`.");
}

/// As with a shell's `date` or a Markdown code span, which leaves a word straight after the literal.
Hint closed_template(const Failure& failure) {
  const auto closing = std::ranges::find_if(failure.tokens, [&](const source::Token& token) {
    return closes_template(token) && !leading_name(failure.source.substr(failure.end_of(token))).empty();
  });
  if (!failure.syntax || closing == failure.tokens.end() || failure.before.size() > failure.end_of(*closing)) return {};
  return concat("The backtick on line ", line_number_at(failure.source, failure.end_of(*closing)),
                " closed the template literal: write \\` to pass one on as text.");
}

Hint refused_escape(const Failure& failure) {
  if (!failure.syntax || !contains_any(failure.message, {"escape sequence", "\\8 and \\9"})) return {};
  return "A backslash in a string or template literal starts a JavaScript escape: write \\\\ to pass one on.";
}

Hint shell_command(const Failure& failure) {
  constexpr std::string_view programs =
      " apply_patch awk bash cargo cat cd cmake cp curl docker echo find git go grep head ls make mkdir mv node npm "
      "npx pip pnpm pwd pytest python python3 rg rm sed sh tail touch wc yarn ";
  const std::string_view program = leading_name(failure.code);
  const bool at_start =
      failure.before.size() - failure.line_before().size() <= failure.source.size() - failure.code.size();
  const std::string_view next = failure.code.substr(program.size(), 1);
  if (!is_in(programs, program) || next == "(" || next == ".") return {};
  if (!(failure.syntax && at_start) && failure.message != concat("ReferenceError: ", program, " is not defined"))
    return {};
  return "The script is JavaScript, not a shell command: pass the command to a tool, as a string.";
}

Hint module_use(const Failure& failure) {
  const bool failed_at_it =
      failure.message.starts_with("unsupported import") || failure.message.starts_with("Unsupported import");
  if (!failed_at_it && !failure.has_top_level("import")) return {};
  return "There are no modules to import: use the functions of `tools`.";
}

Hint top_level_return(const Failure& failure) {
  const bool failed_at_it = failure.message == "SyntaxError: Illegal return statement";
  if (!failed_at_it && (failure.lenient || !failure.has_top_level("return"))) return {};
  return "A script cannot return at its top level: print with text(value), and end early with exit().";
}

Hint unsupported_typescript(const Failure& failure) {
  if (!failure.syntax || !contains(failure.message, "not supported in strip-only mode")) return {};
  return "Types are only removed, so an enum, a namespace or a parameter property cannot run: use a plain object or an "
         "assignment.";
}

Hint lenient_crypto(const Failure& failure) {
  if (!failure.lenient ||
      !(failure.message.starts_with("TypeError: crypto.") || contains(failure.line(), "crypto.subtle")))
    return {};
  return "crypto has only randomUUID(): use Math.random, or a tool.";
}

Hint refused_typescript(const Failure& failure) {
  if (!failure.syntax || failure.strips_types) return {};
  const std::string_view line = without_leading_comments(failure.line());
  const std::string_view word = leading_name(failure.after);
  const bool declares = is_in(" interface type enum declare ", leading_name(line)) &&
                        line.substr(leading_name(line).size()).starts_with(' ');
  const bool at_colon = failure.after.substr(word.size()).starts_with(':');
  const bool names_type = at_colon && contains_any(line, {": string", ": number", ": boolean", ": any", ": unknown",
                                                          ": void", ": Promise<", ": Record<"});
  const bool annotates =
      at_colon && is_in(" const let var function ", leading_name(line)) && !contains(failure.line_before(), "=");
  // In a list of arguments, V8 points at the token before the one that is wrong.
  const bool casts =
      word == "as" || failure.after.substr(word.size()).starts_with(" as ") || failure.after.starts_with(") as ");
  if (!declares && !annotates && !names_type && !casts) return {};
  return "TypeScript is not accepted: remove the types.";
}

Hint tool_entries(const Failure& failure) {
  const bool string_method =
      contains_any(failure.message, {".includes is not", ".startsWith is not", ".endsWith is not",
                                     ".toLowerCase is not", ".match is not", ".split is not"});
  if (!string_method || !contains(failure.before, "ALL_TOOLS")) return {};
  return "Each entry of ALL_TOOLS is an object: use its name or description.";
}

/// Whether the last assignment to `name` in `text` is of a tool call that is not awaited.
bool holds_promise(std::string_view name, std::string_view text) {
  const std::string assignment = concat(' ', name, " = ");
  const std::size_t at = text.rfind(assignment);
  if (at == npos) return false;
  const std::string_view value = text.substr(at + assignment.size());
  return value.starts_with("tools.") || value.starts_with("tools[") || value.starts_with("Promise.all");
}

Hint promise_as_value(const Failure& failure) {
  if (!failure.message.starts_with("TypeError: ")) return {};
  const std::string_view subject = failure.message.substr(std::string_view("TypeError: ").size());
  // V8 names the value that is at fault, except when that is undefined: the failing chain then starts with it.
  std::string_view name = leading_name(subject);
  if (subject.starts_with("Cannot read properties of undefined")) {
    const std::string_view before = failure.line_before();
    name = leading_name(before.substr(before.find_last_of(" \t({[,!") + 1));
  }
  const bool on_the_call = name == "tools" && contains(subject, "(...)");
  if (!on_the_call && (name.empty() || !holds_promise(name, failure.before))) return {};
  return "A promise was used in place of its value: write (await tools.name(argument)) first.";
}

bool starts_with_uncalled_function(std::string_view source) {
  std::string_view code = without_leading_comments(source);
  if (code.starts_with('(') && contains_any(code, {")(", "}()"})) return false;
  for (const std::string_view prefix : {"export ", "default ", "(async", "async"}) {
    if (code.starts_with(prefix)) code = without_leading_comments(code.substr(prefix.size()));
  }
  if (leading_name(code) != "function") {
    return code.starts_with('(') && without_leading_comments(code.substr(code.find(')') + 1)).starts_with("=>");
  }
  code = without_leading_comments(code.substr(leading_name(code).size()));
  const std::string_view name = leading_name(code);
  return name.empty() || !contains(code.substr(name.size()), name);
}

/// Whether the script's last statement seems to have a value. A bare call has one if some function returns something.
bool ends_in_value(std::string_view source) {
  const std::optional<source::LastExpression> last = source::last_expression(source);
  if (!last) return false;
  const std::string_view callee = source.substr(last->offset, source.find('(', last->offset) - last->offset);
  const std::vector<source::Token> tokens = source::tokenize(source);
  const auto gives_value = [](const source::Token& token, const source::Token& next) {
    return (token.is("return") && !next.is(";") && !next.is("}")) || (token.is("=>") && !next.is("{"));
  };
  return !last->has_effect || contains(callee, ".") || std::ranges::adjacent_find(tokens, gives_value) != tokens.end();
}

Failure failure_of(const EndedScript& script) {
  const std::string_view source = script.examined_source();
  const std::string_view code = without_leading_comments(source);
  Failure failure{.message = script.message(),
                  .source = source,
                  .code = code,
                  .tokens = source::tokenize(after_fence(code)),
                  .syntax = script.end.cause == Cause::syntax,
                  .lenient = script.settings.lenient,
                  .strips_types = script.settings.typescript.value_or(TypeScript::off) != TypeScript::off};
  if (script.end.location && script.end.location->offset <= source.size()) {
    failure.before = source.substr(0, script.end.location->offset);
    failure.after = source.substr(failure.before.size());
  }
  return failure;
}

}  // namespace

std::vector<std::string> hints_on_failure(const EndedScript& script) {
  const Cause cause = script.end.cause;
  if (cause != Cause::syntax && cause != Cause::script && cause != Cause::tool) return {};
  const Failure failure = failure_of(script);
  // After one of these, what follows is not JavaScript, and would only give false hints.
  for (const auto rule : {closed_patch, shell_command}) {
    if (Hint hint = rule(failure)) return {std::move(*hint)};
  }
  if (Hint hint = fence(failure) ? std::nullopt : closed_template(failure)) return {std::move(*hint)};

  std::vector<std::string> hints;
  for (const auto rule : {fence, refused_escape, refused_typescript, unsupported_typescript, module_use,
                          top_level_return, tool_entries, promise_as_value, lenient_crypto}) {
    if (Hint hint = rule(failure)) hints.push_back(std::move(*hint));
  }
  for (std::string& hint : hints_on_names(script, failure.tokens)) {
    if (hints.size() < most_hints) hints.push_back(std::move(hint));
  }
  return hints;
}

std::optional<std::string> hint_on_escapes(std::string_view source) {
  // These mean something to a shell or a regular expression, and nothing to JavaScript.
  constexpr std::string_view lost = "dDsSwW.()[]|+*?";
  if (!contains(source, "\\") || !contains(source, "`")) return {};
  source::Tokenizer tokenizer(after_fence(without_leading_comments(source)));
  while (const std::optional<source::Token> token = tokenizer.next()) {
    const std::string_view text = token->kind == source::TokenKind::template_text && !token->tagged ? token->text : "";
    for (std::size_t at = text.find('\\'); at != npos && at + 1 < text.size(); at = text.find('\\', at + 2)) {
      if (!contains(lost, text.substr(at + 1, 1))) continue;
      const std::size_t offset = static_cast<std::size_t>(text.data() - source.data()) + at;
      return concat("The template literal on line ", line_number_at(source, offset), " loses the backslash of ",
                    text.substr(at, 2), ": double it, or use String.raw.");
    }
  }
  return {};
}

std::optional<std::string> hint_on_no_output(const EndedScript& script) {
  if (script.source.size() > examined_source_bytes || script.end.ran_as_function) return {};
  if (starts_with_uncalled_function(script.source)) {
    return "The script defines a function that did not run: call it with await, or send its body alone.";
  }
  if (script.settings.print_last_expression || !ends_in_value(after_fence(without_leading_comments(script.source))))
    return {};
  return "Nothing was printed. To see the value of the script's last expression, pass it to text().";
}

}  // namespace toolcell::cells
