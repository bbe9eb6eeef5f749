#include "cells/hints.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <vector>

#include "base/concat.hpp"
#include "cells/source_text.hpp"

namespace toolcell::cells {
namespace {

using Hint = std::optional<std::string>;
constexpr std::size_t npos = std::string_view::npos;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != npos; }

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// `words` has a space before and after each word.
bool is_one_of(std::string_view word, std::string_view words) { return contains(words, concat(' ', word, ' ')); }

struct Failure {
  /// The first line of the error.
  std::string_view message;
  std::string_view source;
  /// The source from its first token on.
  std::string_view code;
  /// The source before the failing place, and from it on. Both are empty if the place is unknown.
  std::string_view before{};
  std::string_view after{};
  bool syntax = false;

  std::string_view line_before() const { return before.substr(before.rfind('\n') + 1); }
  std::string_view line() const {
    return source.substr(before.size() - line_before().size(),
                         line_before().size() + after.substr(0, after.find('\n')).size());
  }

  /// The name that a ReferenceError is about, or nothing.
  std::string_view undefined_name() const {
    constexpr std::string_view kind = "ReferenceError: ";
    if (!message.starts_with(kind) || !message.ends_with(" is not defined")) return {};
    return leading_name(message.substr(kind.size()));
  }
};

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
  if (patch == npos) return {};
  const std::vector<TemplateText> texts = template_texts(failure.source);
  auto text = std::ranges::find_if(texts, [&](const TemplateText& one) { return one.end > patch; });
  if (text == texts.end() || text->begin > patch) return {};
  text = std::find_if(text, texts.end(),
                      [&](const TemplateText& one) { return failure.source.substr(one.end).starts_with('`'); });
  const std::size_t patch_end = failure.source.find("*** End Patch", patch);
  if (text == texts.end() || patch_end == npos || text->end > patch_end) return {};
  if (failure.before.size() < text->begin - 1 || failure.before.size() > patch_end) return {};
  const auto line = std::ranges::count(failure.source.substr(0, text->end), '\n') + 1;
  return concat("The backtick on line ", line,
                " closed the template literal before the patch's end: write each backtick in a patch as \\`.");
}

Hint shell_substitution(const Failure& failure) {
  const std::size_t opening = failure.line_before().rfind("${");
  if (opening == npos || contains(failure.line_before().substr(opening), "}")) return {};
  const std::string_view inside = failure.line().substr(opening + 2);
  const std::string_view name = leading_name(inside);
  const std::string_view rest = inside.substr(name.size());
  const bool shell_syntax = !rest.empty() && contains(":#%/[@!-^,", rest.substr(0, 1));
  if (failure.syntax ? !shell_syntax : name.empty() || name != failure.undefined_name() || !rest.starts_with('}'))
    return {};
  return concat("In a template literal, even with String.raw, ${", name,
                "...} is JavaScript: write \\${ to pass it on as text.");
}

Hint refused_escape(const Failure& failure) {
  if (!failure.syntax || !contains_any(failure.message, {"escape sequence", "\\8 and \\9"})) return {};
  return "A backslash in a string or template literal starts a JavaScript escape: write \\\\ to pass one on.";
}

Hint shell_command(const Failure& failure) {
  constexpr std::string_view programs =
      " apply_patch awk bash cargo cat cd cmake cp curl docker echo find git go grep head ls make mkdir mv node npm "
      "npx "
      "pip pnpm pwd pytest python python3 rg rm sed sh tail touch wc yarn ";
  const std::string_view program = leading_name(failure.code);
  const bool at_start =
      failure.before.size() - failure.line_before().size() <= failure.source.size() - failure.code.size();
  const std::string_view next = failure.code.substr(program.size(), 1);
  if (!is_one_of(program, programs) || next == "(" || next == ".") return {};
  if (!(failure.syntax && at_start) && failure.undefined_name() != program) return {};
  return "The script is JavaScript, not a shell command: pass the command to a tool, as a string.";
}

Hint module_use(const Failure& failure) {
  const bool imports = failure.message.starts_with("Unsupported import") ||
                       failure.message.starts_with("unsupported import") ||
                       (failure.syntax && failure.line().starts_with("import "));
  if (!imports) return {};
  return "There are no modules to import: use the functions of `tools`.";
}

Hint missing_global(const Failure& failure) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 14> advice = {{
      {" require module exports ", "there are no modules, so use the functions of `tools`"},
      {" fetch XMLHttpRequest WebSocket ", "only `tools` can reach the network"},
      {" process fs path os child_process __dirname __filename Deno Bun ",
       "only `tools` can reach files, programs and the environment, and exit() ends the script"},
      {" console print ", "print with text(value)"},
      {" Buffer atob btoa ", "use Uint8Array.fromBase64(text) and bytes.toBase64()"},
      {" TextEncoder TextDecoder ", "encodeURIComponent and decodeURIComponent convert to and from UTF-8"},
      {" URL URLSearchParams ", "build the URL as a string, with encodeURIComponent"},
      {" structuredClone ", "use JSON.parse(JSON.stringify(value))"},
      {" queueMicrotask ", "use Promise.resolve().then(callback)"},
      {" setInterval setImmediate sleep ", "wait with await new Promise((resolve) => setTimeout(resolve, ms))"},
      {" performance Temporal ", "use Date"},
      {" crypto ", "use Math.random, or a tool"},
      {" AbortController AbortSignal ", "race the call against a setTimeout"},
      {" window document global ", "this is neither a browser nor Node, and the global object is globalThis"},
  }};
  const std::string_view name = failure.undefined_name();
  for (const auto& [names, instead] : advice) {
    if (is_one_of(name, names)) return concat(name, " is not available: ", instead, '.');
  }
  return {};
}

Hint top_level_return(const Failure& failure) {
  if (failure.message != "SyntaxError: Illegal return statement") return {};
  return "A script cannot return at its top level: print with text(value), and end early with exit().";
}

Hint typescript(const Failure& failure) {
  if (!failure.syntax) return {};
  const std::string_view line = without_leading_comments(failure.line());
  const std::string_view word = leading_name(failure.after);
  const bool declares = is_one_of(leading_name(line), " interface type enum declare ") &&
                        line.substr(leading_name(line).size()).starts_with(' ');
  const bool at_colon = failure.after.substr(word.size()).starts_with(':');
  const bool names_type = at_colon && contains_any(line, {": string", ": number", ": boolean", ": any", ": unknown",
                                                          ": void", ": Promise<", ": Record<"});
  const bool annotates =
      at_colon && is_one_of(leading_name(line), " const let var function ") && !contains(failure.line_before(), "=");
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

}  // namespace

std::optional<std::string> hint_on_failure(const protocol::Finished& end, std::string_view source) {
  if (end.cause != Cause::syntax && end.cause != Cause::script) return {};
  Failure failure{.message = std::string_view(end.error).substr(0, end.error.find('\n')),
                  .source = source,
                  .code = without_leading_comments(source),
                  .syntax = end.cause == Cause::syntax};
  if (end.location) {
    failure.before = source.substr(0, offset_of(*end.location, source));
    failure.after = source.substr(failure.before.size());
  }
  for (const auto rule : {closed_patch, shell_substitution, refused_escape, shell_command, module_use, missing_global,
                          top_level_return, typescript, tool_entries, promise_as_value, fence}) {
    if (Hint hint = rule(failure)) return hint;
  }
  return {};
}

std::optional<std::string> hint_on_escapes(std::string_view source) {
  // These mean something to a shell or a regular expression, and nothing to JavaScript.
  constexpr std::string_view lost = "dDsSwW.()[]|+*?";
  if (!contains(source, "\\")) return {};
  for (const TemplateText& text : template_texts(source)) {
    const std::string_view content = text.tagged ? "" : source.substr(text.begin, text.end - text.begin);
    for (std::size_t at = content.find('\\'); at != npos && at + 1 < content.size(); at = content.find('\\', at + 2)) {
      if (!contains(lost, content.substr(at + 1, 1))) continue;
      return concat("The template literal on line ", std::ranges::count(source.substr(0, text.begin + at), '\n') + 1,
                    " loses the backslash of ", content.substr(at, 2), ": double it, or use String.raw.");
    }
  }
  return {};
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

}  // namespace toolcell::cells
