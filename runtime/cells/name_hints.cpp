#include "cells/name_hints.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <unordered_map>

#include "base/concat.hpp"
#include "base/nearest_names.hpp"
#include "base/text.hpp"

namespace toolcell::cells {
namespace {

using source::Token;
using source::TokenKind;
using Tokens = std::vector<Token>;

/// Each takes a search among all the tools.
constexpr std::size_t most_missing_tools = 3;
constexpr std::size_t most_shown_substitutions = 5;

/// An empty token beyond either end. An index before the start has wrapped around.
Token token_at(const Tokens& tokens, std::size_t index) { return index < tokens.size() ? tokens[index] : Token{}; }

bool is_declaring(const Token& token) { return is_in(" const let var function class ", token.text); }

/// The names that declarations at up to `depth` bind, and those assigned on globalThis.
std::set<std::string_view> declared_names(const Tokens& tokens, std::size_t depth) {
  std::set<std::string_view> names;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const Token& first = tokens[at];
    if (first.is("globalThis") && token_at(tokens, at + 3).is("=")) names.insert(tokens[at + 2].text);
    if (first.kind != TokenKind::name || first.depth > depth || !is_declaring(first)) continue;
    names.insert(tokens[++at].text);
    // A pattern's tokens lie deeper than its brackets.
    if (!tokens[at].is("{") && !tokens[at].is("[")) continue;
    while (token_at(tokens, at + 1).depth > first.depth) names.insert(tokens[++at].text);
  }
  return names;
}

/// The places of the names that are only ever called, read from or substituted, and so are bound nowhere in the script.
std::vector<std::size_t> unbound_names(const Tokens& tokens) {
  constexpr std::size_t maybe_bound = std::string_view::npos;
  std::unordered_map<std::string_view, std::size_t> first_uses;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token before = token_at(tokens, at - 1);
    const Token after = token_at(tokens, at + 1);
    const bool is_member = before.is(".") || before.is("?.") || (after.is(":") && (before.is("{") || before.is(",")));
    if (tokens[at].kind != TokenKind::name || is_member) continue;
    const bool is_used = after.is("(") || after.is(".") || before.is("new") || before.opens_substitution();
    std::size_t& first_use = first_uses.try_emplace(tokens[at].text, at).first->second;
    if (!is_used || before.is("typeof") || before.is("async") || is_declaring(before)) first_use = maybe_bound;
  }
  std::vector<std::size_t> places;
  for (const auto& [name, at] : first_uses) {
    if (at != maybe_bound) places.push_back(at);
  }
  std::ranges::sort(places);
  return places;
}

std::optional<std::string> missing_global(std::string_view name) {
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
  for (const auto& [names, instead] : advice) {
    if (is_in(names, name)) return concat(name, " is not available: ", instead, '.');
  }
  return std::nullopt;
}

class NameHints {
 public:
  NameHints(const EndedScript& script, const Tokens& tokens) : script_(&script), tokens_(&tokens) {}

  std::vector<std::string> find() && {
    const std::string_view failed_name = undefined_name();
    if (!failed_name.empty()) explain_failed_name(failed_name);
    if (const std::optional<std::string> tool = tool_that_failed()) add_missing_tool(*tool);
    for (const std::size_t at : unbound_names(*tokens_)) {
      if (token(at).text != failed_name) explain_unbound_name(at);
    }
    for (std::size_t at = 0; at < tokens_->size(); ++at) {
      if (token(at).kind == TokenKind::shell_substitution || is_malformed_substitution(at)) add_substitution(at);
      if (calls_missing_tool(at)) add_missing_tool(std::string(source::leading_name(token(at + 2).text)));
    }
    if (!bare_tools_.empty())
      hints_.insert(hints_.begin(), concat("Call a tool through `tools`: ", join(bare_tools_, ", "), '.'));
    if (!substitutions_.empty()) hints_.insert(hints_.begin(), substitution_hint());
    return std::move(hints_);
  }

 private:
  Token token(std::size_t index) const { return token_at(*tokens_, index); }
  bool has_tool(const std::string& key) const { return script_->tools.find(key) != nullptr; }

  /// The name that a ReferenceError is about, or nothing.
  std::string_view undefined_name() const {
    constexpr std::string_view kind = "ReferenceError: ";
    const std::string_view message = script_->message();
    if (!message.starts_with(kind) || !message.ends_with(" is not defined")) return {};
    return source::leading_name(message.substr(kind.size()));
  }

  void explain_failed_name(std::string_view name) {
    const auto is_use = [&](const Token& one) { return one.is(name) && one.text.data() >= failing_place(); };
    const auto at = static_cast<std::size_t>(std::ranges::find_if(*tokens_, is_use) - tokens_->begin());
    if (add_bare_tool(name, at)) return;
    if (std::optional<std::string> hint = missing_global(name)) {
      hints_.push_back(std::move(*hint));
    } else if (const std::optional<std::string_view> cell_id = script_that_declared(name)) {
      const bool made_calls = script_->kept.has_calls(*cell_id);
      hints_.push_back(concat(name,
                              " was a variable of an earlier script, and each script starts afresh: pass values on "
                              "with store(key, value) and load(key).",
                              made_calls
                                  ? concat(' ', load_expression(calls_key(*cell_id)),
                                           " lists that script's calls, as {call, tool, arguments, status, result}.")
                                  : ""));
    } else if (const std::size_t first = token(at - 1).is("!") ? at - 1 : at;
               token(first - 1).opens_substitution() && !token(at + 1).is("(")) {
      add_substitution(first);
    } else if (at < tokens_->size() && token(at - 1).is("<") &&
               text_from(at).substr(0, 80).find(">(") != std::string_view::npos) {
      hints_.push_back(concat("This script is valid JavaScript, so <", name,
                              "…>( was read as a comparison: remove the type argument."));
    }
  }

  void explain_unbound_name(std::size_t at) {
    constexpr std::string_view lenient_globals =
        " console atob btoa TextEncoder TextDecoder URL URLSearchParams structuredClone queueMicrotask crypto "
        "performance ";
    constexpr std::string_view known =
        " tools text image audio content generatedImage store load notify exit this true "
        "false null undefined NaN Infinity JSON ALL_TOOLS ";
    const std::string_view name = token(at).text;
    if (is_in(known, name) || (script_->settings.lenient && is_in(lenient_globals, name))) return;
    if (add_bare_tool(name, at)) return;
    const bool is_substituted = token(at - 1).opens_substitution();
    if (is_substituted && (token(at + 1).kind == TokenKind::template_text || std::ranges::none_of(name, is_lower))) {
      add_substitution(at);
    } else if (std::optional<std::string> hint = missing_global(name)) {
      hints_.push_back(std::move(*hint));
    }
  }

  /// For `find_user()`, `crm.find_user()` or `functions.find_user()`.
  bool add_bare_tool(std::string_view name, std::size_t at) {
    const std::string_view member = token(at + 1).is(".") ? token(at + 2).text : "";
    if (token(at - 1).opens_substitution() && token(at + 1).kind == TokenKind::template_text) return false;
    const std::string namespaced = concat(name, "__", member);
    const std::array keys = {std::string(member.empty() ? name : ""), namespaced, "mcp__" + namespaced,
                             std::string(name == "functions" || name == "tool" ? member : "")};
    const auto* key = std::ranges::find_if(keys, [&](const std::string& one) { return !one.empty() && has_tool(one); });
    if (key != keys.end()) bare_tools_.push_back(concat("tools.", *key, "(…)"));
    return key != keys.end();
  }

  std::optional<std::string_view> script_that_declared(std::string_view name) const {
    // If this script declares it too, the fault is one of scope.
    if (!script_->has_store || declared_names(*tokens_, std::string_view::npos).contains(name)) return std::nullopt;
    std::size_t budget = examined_source_bytes;
    for (const KeptResults::Source& earlier : script_->kept.sources()) {
      if (earlier.cell_id == script_->cell_id) continue;
      const std::string_view text = earlier.text.substr(0, budget);
      budget -= text.size();
      if (text.find(name) == std::string_view::npos) continue;
      if (declared_names(source::tokenize(text), 0).contains(name)) return earlier.cell_id;
    }
    return std::nullopt;
  }

  /// Where in the source the script failed, or else its start.
  const char* failing_place() const {
    const std::optional<protocol::Location>& place = script_->end.location;
    return script_->source.data() + (place ? std::min<std::size_t>(place->offset, script_->source.size()) : 0);
  }

  std::string_view text_from(std::size_t at) const {
    return script_->source.substr(static_cast<std::size_t>(token(at).text.data() - script_->source.data()));
  }

  /// Whether a substitution starts here that V8 could not parse, and that is too plain to be mistyped JavaScript.
  bool is_malformed_substitution(std::size_t at) const {
    if (script_->end.cause != Cause::syntax || !script_->end.location || !token(at - 1).opens_substitution())
      return false;
    const std::string_view rest = text_from(at).substr(0, 200);
    const std::size_t end = rest.find_first_of("}(\n");
    return end != std::string_view::npos && rest[end] == '}' && failing_place() >= rest.data() &&
           failing_place() <= rest.data() + end;
  }

  void add_substitution(std::size_t at) {
    const std::string_view text = token(at).text;
    const std::string_view name = source::leading_name(text);
    const std::string shown = concat("${", name.empty() ? text.substr(0, 1) : name, "...}");
    in_raw_template_ = in_raw_template_ || token(at - 1).tagged;
    if (substitutions_.size() < most_shown_substitutions && std::ranges::count(substitutions_, shown) == 0) {
      substitutions_.push_back(shown);
    }
  }

  std::string substitution_hint() const {
    return concat("In a template literal, even with String.raw, ", join(substitutions_, " and "),
                  substitutions_.size() == 1 ? " is" : " are", " JavaScript: write \\${ to pass it on as text",
                  in_raw_template_ ? ", or under String.raw ${\"$\"}{." : ".");
  }

  /// The name that the script took for a tool's, if it failed for want of one.
  std::optional<std::string> tool_that_failed() const {
    const std::string_view message = script_->message();
    const std::string_view missing = script_->missing_tool;
    if (script_->end.cause != Cause::script || missing.empty()) return std::nullopt;
    const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    if (says(" is not a function") && (says(missing) || says("tools["))) return std::string(missing);

    // A namespace was taken for an object, as in tools.crm.find_user().
    constexpr std::string_view reading = "TypeError: Cannot read properties of undefined (reading '";
    if (!message.starts_with(reading)) return std::nullopt;
    std::string dotted = concat(missing, '.', source::leading_name(message.substr(reading.size())));
    if (script_->examined_source().find("tools." + dotted) == std::string_view::npos) return std::nullopt;
    return dotted;
  }

  bool calls_missing_tool(std::size_t at) const {
    return token(at).is("tools") && !token(at - 1).is(".") && token(at + 1).is(".") && token(at + 3).is("(") &&
           !has_tool(std::string(token(at + 2).text)) && !token(at + 2).is("hasOwnProperty");
  }

  void add_missing_tool(const std::string& name) {
    if (missing_tools_.size() == most_missing_tools || !missing_tools_.insert(name).second) return;
    const std::vector<std::string> nearest = nearest_names(name, script_->tools.keys());
    hints_.push_back(concat(
        "There is no tool named ", name, ". ",
        nearest.empty() ? "ALL_TOOLS lists those that there are." : concat("Nearest: ", join(nearest, ", "), '.')));
  }

  const EndedScript* script_;
  const Tokens* tokens_;
  std::vector<std::string> hints_;
  std::vector<std::string> bare_tools_;
  std::vector<std::string> substitutions_;
  bool in_raw_template_ = false;
  std::set<std::string> missing_tools_;
};

}  // namespace

std::vector<std::string> hints_on_names(const EndedScript& script, const std::vector<source::Token>& tokens) {
  return NameHints(script, tokens).find();
}

}  // namespace toolcell::cells
