#include <algorithm>

#include <toolcell/session.hpp>

#include "base/utf8.hpp"
#include "cells/notes.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "session/pragma.hpp"
#include "source/last_expression.hpp"
#include "source/position.hpp"
#include "source/tokens.hpp"

namespace toolcell::fuzz {
namespace {

void try_tokens(const std::string& script) {
  const std::vector<source::Token> tokens = source::tokenize(script);
  const char* end = script.data();
  for (const source::Token& token : tokens) {
    require(!token.text.empty() && token.text.data() >= end, "tokens are in order, and do not overlap");
    end = token.text.data() + token.text.size();
  }
  require(end <= script.data() + script.size(), "tokens are within the script");

  const std::string commented = "/* ` ' { */" + script;
  const auto same = [](const source::Token& one, const source::Token& other) {
    return one.kind == other.kind && one.text == other.text && one.depth == other.depth;
  };
  require(script.starts_with("\uFEFF") || std::ranges::equal(tokens, source::tokenize(commented), same),
          "a comment changes no token");

  const std::optional<source::LastExpression> last = source::last_expression(script);
  if (!last) return;
  const auto starts_it = [&](const source::Token& token) {
    return token.depth == 0 && token.text.data() == script.data() + last->offset;
  };
  require(std::ranges::any_of(tokens, starts_it), "the last expression starts at a token outside all brackets");
  require(source::offset_of(source::position_of(last->offset, script), script) == last->offset,
          "a line and column lead back to their offset");
}

/// The script fails at its first `/*!*/`, or else at its end, with the error that follows `//! `.
void try_notes(std::string_view script) {
  static const auto tools = tool_directory({{.name = "find_user"}, {.name = "mcp__crm__send"}});
  const std::size_t offset = std::min(script.find("/*!*/"), script.size());
  const source::Position place = source::position_of(offset, script);
  const std::size_t marker = script.find("//! ");
  const std::string error(marker == std::string_view::npos ? "" : script.substr(marker + 4));

  const CellSettings settings;
  cells::CallHistory calls;
  calls.add({.number = 1, .tool = "find_user"});
  cells::KeptResults kept(mebibyte);
  kept.keep_source("1", "const earlier = 1");
  kept.keep_call("2", 1, {.tool = "find_user", .value = R"({"id":9007199254740993})"});

  for (const Cause cause : {Cause::none, Cause::syntax, Cause::script}) {
    protocol::Finished end{.cause = cause, .error = error, .results_taken = 1};
    if (cause != Cause::none) end.location = {.line = place.line, .column = place.column, .offset = offset};
    const cells::CallHistory history = cause == Cause::script ? calls : cells::CallHistory();
    const std::string notes =
        cells::joined_notes(cells::notes_on({end, "2", script, settings, history, *tools, kept, true, "find_usr"}));
    require(notes.size() <= 2048 && is_valid_utf8(notes), "the notes are at most 2 KiB of UTF-8");
  }
}

}  // namespace

/// The input is a script, or the arguments of `wait`.
void scripts(std::string_view input) {
  accepts([&] { read_wait_input(json_in(input)); });
  dispatch::ExecInput read;
  if (!accepts([&] { read = dispatch::read_exec_input(std::string(input)); })) return;
  require(is_valid_utf8(read.source), "the source is UTF-8");
  require(std::ranges::count(read.source, '\n') == std::ranges::count(input, '\n'), "line numbers stay");
  require(read.options.yield_time.value_or(forever).count() >= 0, "a time is not negative");
  try_tokens(read.source);
  try_notes(read.source);
}

}  // namespace toolcell::fuzz
