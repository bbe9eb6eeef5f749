#include "cells/call_notes.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "cells/json_shape.hpp"
#include "protocol/long_integers.hpp"

namespace toolcell::cells {
namespace {

using Entry = CallHistory::Entry;

constexpr std::size_t shown_tool_bytes = 64;
constexpr std::size_t shown_shapes = 4;
constexpr std::size_t least_shape_bytes = 120;
constexpr std::size_t most_shape_bytes = 600;
// Bounds on a search for a text in the results: on that text, on the results together, and on their number.
constexpr std::size_t sought_bytes = 128;
constexpr std::size_t searched_bytes = std::size_t{1} << 20;
constexpr std::uint64_t searched_calls = 1000;

std::string label_of(const Entry& call) { return concat('#', call.number, ' ', abridged(call.tool, shown_tool_bytes)); }

std::string_view words_for(CallOutcome outcome) {
  constexpr std::array<std::string_view, call_outcome_count> words = {"succeeded", "ran but gave an invalid result",
                                                                      "failed", "got no answer", "cancelled"};
  return words.at(static_cast<std::size_t>(outcome));
}

/// The expression that gives the call's value to a later script, or an empty one.
std::string expression_for(const EndedScript& script, const Entry& call) {
  const KeptCall* kept = script.kept.find_call(script.cell_id, call.number);
  if (!script.has_store || kept == nullptr || kept->truncated || kept->value.empty()) return {};
  const std::string expression = load_expression(call_key(script.cell_id, call.number));
  return call.outcome == CallOutcome::invalid_result ? expression + ".result" : expression;
}

std::string summary_of(const EndedScript& script, const Entry& call) {
  const std::string summary = concat(label_of(call), ' ', words_for(call.outcome));
  if (const std::string expression = expression_for(script, call); !expression.empty()) {
    return concat(summary, ": ", expression);
  }
  return script.has_store && call.outcome == CallOutcome::succeeded ? summary + " (not kept)" : summary;
}

std::string totals_of(const CallHistory& calls) {
  std::vector<std::string> totals;
  for (std::size_t index = 0; index < call_outcome_count; ++index) {
    const auto outcome = static_cast<CallOutcome>(index);
    if (calls.total(outcome) > 0) totals.push_back(concat(calls.total(outcome), ' ', words_for(outcome)));
  }
  return join(totals, ", ");
}

std::string describe_value(const JsonShape& shape, std::string_view expression, std::size_t max_bytes) {
  if (shape.embedded_json().empty()) return shape.to_typescript(max_bytes);
  const std::string parsed = concat("JSON.parse(", expression.empty() ? "result" : expression, shape.embedded_path(),
                                    ") is ", JsonShape(shape.embedded_json()).to_typescript(max_bytes * 2 / 3));
  if (shape.embedded_path().empty()) return "a string that holds JSON: " + parsed;
  return concat(shape.to_typescript(max_bytes / 3), ", where a string holds JSON: ", parsed);
}

/// The first of the script's results that has `text` in it. 0 if none has, and nothing if that cannot be known.
std::optional<std::uint64_t> find_in_results(const EndedScript& script, std::string_view text) {
  std::size_t searched = 0;
  for (std::uint64_t number = 1; number <= script.calls.ended(); ++number) {
    const KeptCall* call = script.kept.find_call(script.cell_id, number);
    if (call == nullptr || call->truncated || number > searched_calls) return std::nullopt;
    const std::string_view value = std::string_view(call->value).substr(0, searched_bytes - searched);
    if (value.find(text) != std::string_view::npos || call->error.find(text) != std::string::npos) return number;
    if (value.size() < call->value.size()) return std::nullopt;
    searched += value.size();
  }
  return 0;
}

std::string describe_rounding(const protocol::RoundedInteger& integer) {
  return concat(integer.rounded, " for ", integer.exact, integer.alternative.empty() ? "" : " or ",
                integer.alternative);
}

}  // namespace

std::string calls_note(const EndedScript& script) {
  const CallHistory& calls = script.calls;
  std::vector<Entry> sample = calls.sample;
  std::ranges::sort(sample, {}, &Entry::number);
  std::vector<std::string> summaries;
  summaries.reserve(sample.size());
  for (const Entry& call : sample) summaries.push_back(summary_of(script, call));

  const bool shows_all = sample.size() == calls.ended();
  std::string note =
      concat("Tool calls: ", shows_all ? "" : totals_of(calls) + ". Among them: ", join(summaries, ", "), '.');
  if (calls.total(CallOutcome::cancelled) > 0) {
    note += " A cancelled call was unfinished when the script ended, and its outcome is unknown.";
  }
  if (calls.total(CallOutcome::unanswered) > 0) note += " A call that got no answer may have taken effect.";
  return note;
}

std::optional<std::string> kept_calls_note(const EndedScript& script) {
  if (!script.has_store) return std::nullopt;
  std::vector<std::string> sentences;
  if (script.calls.sample.size() < script.calls.ended() && script.kept.has_calls(script.cell_id)) {
    sentences.push_back(concat(load_expression(calls_key(script.cell_id)),
                               " lists every call in order, as {call, tool, arguments, status, result}."));
  }
  if (const std::size_t lost = script.kept.calls_lost(script.cell_id); lost > 0) {
    sentences.push_back(
        concat(lost, lost == 1 ? " result was" : " results were", " too large to keep (limits.kept_bytes)."));
  }
  return sentences.empty() ? std::nullopt : std::optional(join(sentences, " "));
}

std::vector<std::string> shape_notes(const EndedScript& script, std::size_t max_bytes) {
  struct Shown {
    const Entry* call;
    JsonShape shape;
    std::string signature;
  };
  std::vector<Shown> shown;
  const std::size_t most = std::clamp<std::size_t>(max_bytes / (2 * least_shape_bytes), 1, shown_shapes);
  for (const Entry& call : script.calls.sample | std::views::reverse) {
    const KeptCall* kept = script.kept.find_call(script.cell_id, call.number);
    if (shown.size() == most || call.outcome != CallOutcome::succeeded || kept == nullptr) continue;
    JsonShape shape(kept->value);
    std::string signature = call.tool + describe_value(shape, "", most_shape_bytes);
    if (std::ranges::count(shown, signature, &Shown::signature) > 0) continue;
    shown.push_back({&call, std::move(shape), std::move(signature)});
  }

  std::vector<std::string> notes;
  for (const Shown& one : shown) {
    const std::string start = label_of(*one.call) + " gave ";
    const std::size_t share = max_bytes / (shown.size() - notes.size());
    const std::size_t wording = start.size() + (one.shape.embedded_json().empty() ? 0 : least_shape_bytes);
    const std::size_t room = std::clamp(share - std::min(share, wording), least_shape_bytes, most_shape_bytes);
    notes.push_back(start + describe_value(one.shape, expression_for(script, *one.call), room));
    max_bytes -= std::min(max_bytes, notes.back().size());
  }
  return notes;
}

bool printed_a_missing_value(const EndedScript& script) {
  const protocol::Symptoms& symptoms = script.end.symptoms;
  if (symptoms.printed_undefined) return true;
  const std::string_view word = std::string_view(symptoms.suspect_word).substr(0, sought_bytes);
  return !word.empty() && script.examined_source().find(word) == std::string_view::npos &&
         find_in_results(script, word) == 0U;
}

std::vector<std::string> unread_failure_notes(const EndedScript& script) {
  std::vector<std::string> notes;
  for (const Entry& call : script.calls.sample) {
    if (call.place <= script.end.results_taken || call.error.empty() || notes.size() == 3) continue;
    notes.push_back(concat(label_of(call), " was not awaited, and ", words_for(call.outcome), ": ", call.error));
  }
  return notes;
}

std::optional<std::string> long_integer_note(const EndedScript& script) {
  const protocol::Symptoms& symptoms = script.end.symptoms;
  const std::vector<protocol::RoundedInteger>& printed = symptoms.printed_integers;
  if (printed.empty() && !symptoms.restored_integer) return std::nullopt;
  const protocol::RoundedInteger example =
      printed.empty() ? symptoms.restored_integer.value_or(protocol::RoundedInteger{}) : printed.front();

  std::vector<std::string> roundings;
  roundings.reserve(printed.size());
  for (const protocol::RoundedInteger& integer : printed) roundings.push_back(describe_rounding(integer));
  std::string note = "A number rounds integers beyond 2^53";
  if (!printed.empty()) {
    note += concat(", so the script printed ", join(roundings, ", "), '.');
  } else if (example.alternative.empty()) {
    note += concat(". ", example.exact, " was passed on exactly, but arithmetic on it is not exact.");
  } else {
    note += '.';
  }
  const std::string_view digits = std::string_view(example.exact).substr(0, sought_bytes);
  const std::uint64_t call = script.has_store ? find_in_results(script, digits).value_or(0) : 0;
  const KeptCall* kept = script.kept.find_call(script.cell_id, call);
  if (kept == nullptr) return note;
  const std::string_view searched = std::string_view(kept->value).substr(0, searched_bytes);
  const std::size_t offset = searched.find(digits);
  // The digits were in the message of an error, which cannot be loaded by itself.
  if (offset == std::string_view::npos) return note;
  if (protocol::JsonStringCursor(searched).is_in_string(offset)) {
    return note +
           " To keep their digits, parse with JSON.parse(json, (key, value, { source }) => value > 2 ** 53 ? source : "
           "value).";
  }
  return concat(note, ' ', load_expression(exact_key(script.cell_id, call)), " has them as strings.");
}

}  // namespace toolcell::cells
