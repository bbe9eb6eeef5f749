#include "cells/notes.hpp"

#include <algorithm>
#include <array>

#include "base/concat.hpp"
#include "base/nearest_names.hpp"
#include "base/utf8.hpp"
#include "cells/hints.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t quoted_error_bytes = 400;

std::string plural(std::size_t count, std::string_view noun) { return concat(count, ' ', noun, count == 1 ? "" : "s"); }

std::string pointer_to(const protocol::Location& place) {
  std::string indent;
  for (const char byte : place.before) {
    if (!is_utf8_continuation(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return concat("At line ", place.line, ", column ", place.column, ":\n", place.before, place.after, '\n', indent, '^');
}

/// The name that the script took for a tool's, if it failed for want of one.
std::optional<std::string> missing_tool_meant(const Postmortem& script) {
  const std::string& error = script.end.error;
  if (script.end.cause != Cause::script || script.missing_tool.empty()) return std::nullopt;
  const auto says = [&](std::string_view words) { return error.find(words) != std::string::npos; };
  if (says(" is not a function") && (says(script.missing_tool) || says("tools[")))
    return std::string(script.missing_tool);

  // A namespace was taken for an object, as in tools.crm.find_user().
  constexpr std::string_view reading = "TypeError: Cannot read properties of undefined (reading '";
  if (!error.starts_with(reading)) return std::nullopt;
  const std::string dotted =
      concat(script.missing_tool, '.', error.substr(reading.size(), error.find('\'', reading.size()) - reading.size()));
  return script.source.find("tools." + dotted) != std::string_view::npos ? std::optional(dotted) : std::nullopt;
}

std::string missing_tool_note(const Postmortem& script, const std::string& name) {
  const std::vector<std::string> nearest = nearest_names(name, script.tools.keys());
  return concat(
      "There is no tool named ", name, ". ",
      nearest.empty() ? "ALL_TOOLS lists those that there are." : concat("Nearest: ", join(nearest, ", "), '.'));
}

/// Says which calls took effect, so that a retry does not repeat them.
std::string calls_note(const CallHistory& calls) {
  constexpr std::array<std::string_view, 3> outcomes = {"succeeded", "failed", "cancelled"};
  std::vector<CallHistory::Entry> latest = calls.latest;
  std::ranges::sort(latest, {}, &CallHistory::Entry::number);
  std::vector<std::string> entries;
  entries.reserve(latest.size());
  for (const auto& call : latest) {
    entries.push_back(concat('#', call.number, ' ', utf8_head(call.tool, 64), ' ',
                             outcomes.at(static_cast<std::size_t>(call.outcome))));
  }

  const auto [succeeded, failed, cancelled] = calls.totals;
  std::string note = "Tool calls: ";
  if (succeeded + failed + cancelled > entries.size()) {
    note += concat(succeeded, " succeeded, ", failed, " failed, ", cancelled, " cancelled. The last to end: ");
  }
  note += concat(join(entries, ", "), '.');
  if (cancelled > 0) note += " A cancelled call was unfinished when the script ended, and its outcome is unknown.";
  return note;
}

void add_failure_notes(std::vector<std::string>& notes, const Postmortem& script) {
  const protocol::Finished& end = script.end;
  if (end.location) notes.push_back(pointer_to(*end.location));
  if (std::optional<std::string> hint = hint_on_failure(end, script.source)) notes.push_back(std::move(*hint));
  if (end.cause == Cause::syntax) notes.emplace_back("None of the script ran.");
  if (const std::optional<std::string> meant = missing_tool_meant(script))
    notes.push_back(missing_tool_note(script, *meant));
  if (!script.calls.latest.empty()) notes.push_back(calls_note(script.calls));
}

void add_success_notes(std::vector<std::string>& notes, const Postmortem& script) {
  if (script.calls.total(CallOutcome::cancelled) > 0) {
    notes.push_back(calls_note(script.calls) + " Await each call, and any async function that makes one.");
  } else if (!script.calls.latest.empty() && !script.left_a_trace) {
    const std::size_t made = script.calls.total(CallOutcome::succeeded) + script.calls.total(CallOutcome::failed);
    notes.push_back(
        concat(plural(made, "tool call"), " ran, but nothing was printed. Pass text() what you want to see."));
  } else if (!script.left_a_trace && !script.end.ran_as_function && starts_with_uncalled_function(script.source)) {
    notes.emplace_back("The script defines a function that did not run: call it with await, or send its body alone.");
  }
}

}  // namespace

std::vector<std::string> notes_on(const Postmortem& script) {
  std::vector<std::string> notes;
  if (script.end.printed_promise)
    notes.emplace_back("A promise was printed in place of its value. An await is missing.");
  if (script.end.cause == Cause::none) {
    add_success_notes(notes, script);
  } else {
    add_failure_notes(notes, script);
  }
  // Only a tool can have been misled by it.
  if (std::optional<std::string> hint = script.calls.latest.empty() ? std::nullopt : hint_on_escapes(script.source)) {
    notes.push_back(std::move(*hint));
  }
  for (const std::string& reason : script.end.unhandled_rejections) {
    notes.push_back(concat("A promise was rejected and nothing handled it: ", reason));
  }
  // A cell wrote parts of these, and it is not trusted.
  notes.insert(notes.end(), script.result_notes.begin(), script.result_notes.end());
  for (std::string& note : notes) note = repair_utf8(std::string(utf8_head(note, 1024)));
  return notes;
}

std::optional<std::string> note_on_lost_error(std::string_view error, const std::vector<OutputItem>& items) {
  const std::string_view start = utf8_head(error.substr(0, error.find('\n')), quoted_error_bytes);
  const auto shows_it = [&](const OutputItem& item) {
    return item.kind == ItemKind::text && item.content.find(start) != std::string::npos;
  };
  if (start.empty() || std::ranges::any_of(items, shows_it)) return std::nullopt;
  return concat("The output budget cut the error, which starts: ", start);
}

}  // namespace toolcell::cells
