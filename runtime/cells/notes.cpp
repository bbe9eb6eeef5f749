#include "cells/notes.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/utf8.hpp"
#include "cells/call_notes.hpp"
#include "cells/hints.hpp"
#include "cells/output_budget.hpp"

namespace toolcell::cells {
namespace {

using Notes = std::vector<std::string>;

constexpr std::string_view notes_mark = "[toolcell] ";
constexpr std::size_t all_notes_bytes = 2048;
constexpr std::size_t one_note_bytes = 1024;
/// Left for the notes that are only known when the output is collected.
constexpr std::size_t later_notes_bytes = 250;
constexpr std::size_t quoted_error_bytes = 400;
/// How much of a line is shown on either side of a place in it.
constexpr std::size_t excerpt_bytes = 60;

void add_notes(Notes& notes, std::optional<std::string> note) {
  if (note) notes.push_back(std::move(*note));
}

void add_notes(Notes& notes, Notes more) { std::ranges::move(more, std::back_inserter(notes)); }

/// With a line break between them, and none of them longer than `longest`.
std::size_t total_bytes(const Notes& notes, std::size_t longest = std::string::npos) {
  std::size_t total = notes_mark.size() - 1;
  for (const std::string& note : notes) total += std::min(note.size(), longest) + 1;
  return total;
}

std::string pointer_to(const protocol::Location& place, std::string_view source) {
  const std::size_t offset = std::min<std::size_t>(place.offset, source.size());
  std::string_view before = utf8_tail(source.substr(0, offset), excerpt_bytes);
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  std::string_view after = utf8_head(source.substr(offset), excerpt_bytes);
  after = after.substr(0, after.find_first_of("\r\n"));
  std::string indent;
  for (const char byte : before) {
    if (!is_utf8_continuation(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return concat("At line ", place.line, ", column ", place.column, ":\n", before, after, '\n', indent, '^');
}

void add_call_notes(Notes& notes, const EndedScript& script) {
  if (script.calls.ended() == 0) return;
  notes.push_back(calls_note(script));
  add_notes(notes, kept_calls_note(script));
}

void add_failure_notes(Notes& notes, const EndedScript& script) {
  const protocol::Finished& end = script.end;
  if (end.location) notes.push_back(pointer_to(*end.location, script.source));
  add_notes(notes, hints_on_failure(script));
  if (end.stripper_gave_up) notes.emplace_back("If this is TypeScript, it is too large or too deeply nested to strip.");
  if (end.cause == Cause::syntax) notes.emplace_back("None of the script ran.");
}

/// Returns whether the model has yet to see what the results look like.
bool add_success_notes(Notes& notes, const EndedScript& script) {
  const std::size_t calls = script.calls.ended();
  add_notes(notes, unread_failure_notes(script));
  if (script.calls.total(CallOutcome::cancelled) > 0) {
    notes.emplace_back("Await each call, and any async function that makes one.");
    return false;
  }
  if (calls == 0) {
    if (!script.printed_or_stored) add_notes(notes, hint_on_no_output(script));
    return false;
  }
  if (!script.printed_or_stored) {
    notes.push_back(concat(calls, calls == 1 ? " tool call" : " tool calls",
                           " ran, but nothing was printed. Pass text() what you want to see."));
    return true;
  }
  if (script.calls.total(CallOutcome::succeeded) == 0 || !printed_a_missing_value(script)) return false;
  notes.emplace_back("The script printed a missing value, so it may have misread a result.");
  return true;
}

/// Mistakes that do not in themselves make a script fail.
void add_symptom_notes(Notes& notes, const EndedScript& script) {
  const protocol::Symptoms& symptoms = script.end.symptoms;
  if (symptoms.printed_promise) notes.emplace_back("A promise was printed in place of its value. An await is missing.");
  if (symptoms.text_dropped_values) {
    notes.emplace_back("text() prints one value, and dropped the others: pass a template literal or an array.");
  }
  if (!script.missing_kept_key.empty()) {
    notes.push_back(concat(load_expression(script.missing_kept_key),
                           " gave undefined: nothing is kept under that key, or it has made room for newer results."));
  }
  // Only a tool can have been misled by it, or will be once the script compiles.
  if (script.calls.ended() > 0 || script.end.cause == Cause::syntax) {
    add_notes(notes, hint_on_escapes(script.examined_source()));
  }
  for (const std::string& reason : script.end.unhandled_rejections) {
    notes.push_back(concat("A promise was rejected and nothing handled it: ", reason));
  }
}

}  // namespace

std::vector<std::string> notes_on(const EndedScript& script) {
  const bool failed = script.end.cause != Cause::none;
  Notes notes;
  if (failed) add_failure_notes(notes, script);
  const bool wants_shapes = failed ? script.end.cause == Cause::script : add_success_notes(notes, script);
  add_symptom_notes(notes, script);
  // Any of those may lead the model to send the script again.
  if (failed || !notes.empty()) add_call_notes(notes, script);
  notes.insert(notes.end(), script.further_notes.begin(), script.further_notes.end());
  add_notes(notes, long_integer_note(script));
  if (wants_shapes) {
    const std::size_t used = std::min(total_bytes(notes) + later_notes_bytes, all_notes_bytes);
    add_notes(notes, shape_notes(script, all_notes_bytes - used));
  }
  // A cell wrote parts of these, and it is not trusted.
  for (std::string& note : notes) note = repair_utf8(std::string(utf8_head(note, one_note_bytes)));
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

std::string keep_cut_output(const std::vector<HeldEntry>& held, const std::string& cell_id, KeptResults& kept) {
  UncutText uncut = uncut_text(held);
  const std::size_t bytes = uncut.text.size();
  const std::optional<std::string> key = kept.keep_output(cell_id, std::move(uncut.text));
  std::string note = "The output was cut, and is too large to keep (limits.kept_bytes).";
  if (key) {
    note = concat("The output was cut. ", load_expression(*key), " has it as a string of ", bytes, " bytes",
                  uncut.lost_bytes > 0
                      ? concat(", without ", uncut.lost_bytes, " from its middle that were too many to keep.")
                      : ".");
  }
  if (kept.has_calls(cell_id))
    note += concat(' ', load_expression(calls_key(cell_id)), " lists the calls with their results.");
  return note;
}

std::string joined_notes(const std::vector<std::string>& notes) {
  std::size_t longest = all_notes_bytes;
  while (longest > 1 && total_bytes(notes, longest) > all_notes_bytes) --longest;
  std::vector<std::string_view> shortened;
  shortened.reserve(notes.size());
  for (const std::string& note : notes) shortened.push_back(utf8_head(note, longest));
  return std::string(utf8_head(concat(notes_mark, join(shortened, "\n")), all_notes_bytes));
}

}  // namespace toolcell::cells
