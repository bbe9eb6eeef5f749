#include "cells/kept_results.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "base/utf8.hpp"
#include "protocol/long_integers.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t most_kept_scripts = 64;
/// What an entry takes beside its texts.
constexpr std::size_t kept_entry_overhead = 256;
/// Of a value that is too large to keep, enough stays to tell its shape.
constexpr std::size_t truncated_value_bytes = std::size_t{16} << 10;

std::size_t bytes_of(const KeptCall& entry) {
  return kept_entry_overhead + entry.tool.size() + entry.arguments.size() + entry.error.size() + entry.value.size();
}

std::string json_string(const std::string& text) { return JsonText(Json(text)).release(); }

void check_size(std::size_t bytes, std::size_t max_bytes) {
  if (bytes > max_bytes) throw std::length_error("the kept value is too large");
}

std::string checked_size(std::string json, std::size_t max_bytes) {
  check_size(json.size(), max_bytes);
  return json;
}

std::string checked_string(const std::string& text, std::size_t max_bytes) {
  check_size(least_quoted_bytes(text), max_bytes);
  return checked_size(json_string(text), max_bytes);
}

bool script_can_parse(const std::string& text) {
  if (!json_fault(text, JsonSyntax().max_depth)) return true;
  // Unlike json_fault, a script accepts bytes that are not UTF-8, and lone surrogates.
  std::string repaired = repair_utf8(text);
  replace_lone_surrogate_escapes(repaired);
  return !json_fault(repaired, JsonSyntax().max_depth);
}

/// A harness may answer with any text, which is checked only here, when it is loaded. What is not JSON becomes a
/// string.
std::string value_json(const KeptCall& call, std::size_t max_bytes) {
  check_size(call.value.size(), max_bytes);
  return script_can_parse(call.value) ? call.value : checked_string(call.value, max_bytes);
}

/// Takes the number off the start of `text`. 0 if there is none.
std::uint64_t take_number(std::string_view& text) {
  std::uint64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

}  // namespace

std::string load_expression(std::string_view key) { return concat("load(\"", key, "\")"); }
std::string calls_key(std::string_view cell_id) { return concat('@', cell_id); }
std::string call_key(std::string_view cell_id, std::uint64_t number) { return concat('@', cell_id, '.', number); }
std::string exact_key(std::string_view cell_id, std::uint64_t number) { return call_key(cell_id, number) + ".exact"; }

KeptResults::Script& KeptResults::touch(const std::string& cell_id) {
  if (const auto found = std::ranges::find(scripts_, cell_id, &Script::cell_id); found != scripts_.end()) {
    scripts_.splice(scripts_.begin(), scripts_, found);
    return *found;
  }
  if (scripts_.size() == most_kept_scripts) {
    for (const auto& [id, entry] : scripts_.back().entries) bytes_ -= bytes_of(entry);
    scripts_.pop_back();
  }
  return scripts_.emplace_front(Script{.cell_id = cell_id});
}

void KeptResults::add(Script& script, EntryId id, Entry entry) {
  const std::size_t bytes = bytes_of(entry);
  if (!script.entries.emplace(id, std::move(entry)).second) return;
  script.sizes.push({bytes, id});
  bytes_ += bytes;
  // A script stays in the list when it has no entries left, so that it still knows what it has lost.
  for (auto oldest = scripts_.rbegin(); bytes_ > max_bytes_;) {
    if (oldest->entries.empty()) {
      ++oldest;
    } else {
      drop_largest(*oldest);
    }
  }
}

void KeptResults::drop_largest(Script& script) {
  const auto [bytes, id] = script.sizes.top();
  script.sizes.pop();
  bytes_ -= bytes;
  if (const auto dropped = script.entries.extract(id); id.first == Kind::call && !dropped.mapped().truncated) {
    ++script.calls_lost;
  }
  if (script.entries.empty()) script.sizes = {};
}

void KeptResults::keep_call(const std::string& cell_id, std::uint64_t number, KeptCall call) {
  Script& script = touch(cell_id);
  script.last_call = std::max(script.last_call, number);
  if (bytes_of(call) > max_bytes_) {
    call.value = std::string(utf8_head(call.value, std::min(truncated_value_bytes, max_bytes_ / 8)));
    call.truncated = true;
    ++script.calls_lost;
  }
  // A text that grew by doubling would take up to twice what it is charged. In a large one, which has pages of its own,
  // the spare room is untouched and costs less than a copy would.
  constexpr std::size_t large_bytes = std::size_t{128} << 10;
  if (call.value.size() < large_bytes &&
      call.value.capacity() > call.value.size() + call.value.size() / 2 + kept_entry_overhead)
    call.value.shrink_to_fit();
  add(script, {Kind::call, number}, std::move(call));
}

std::optional<std::string> KeptResults::keep_output(const std::string& cell_id, std::string text) {
  Entry entry{.value = std::move(text)};
  if (bytes_of(entry) > max_bytes_) return std::nullopt;
  Script& script = touch(cell_id);
  const EntryId id{Kind::output, ++script.outputs};
  add(script, id, std::move(entry));
  if (!script.entries.contains(id)) return std::nullopt;
  return concat('@', cell_id, ".output", id.second == 1 ? "" : std::to_string(id.second));
}

void KeptResults::keep_source(const std::string& cell_id, std::string source) {
  Entry entry{.value = std::move(source)};
  if (bytes_of(entry) <= max_bytes_) add(touch(cell_id), {Kind::source, 0}, std::move(entry));
}

const KeptResults::Script* KeptResults::find_script(std::string_view cell_id) const {
  const auto found = std::ranges::find(scripts_, cell_id, &Script::cell_id);
  return found == scripts_.end() ? nullptr : &*found;
}

const KeptResults::Entry* KeptResults::find(std::string_view cell_id, EntryId id) const {
  const Script* script = find_script(cell_id);
  if (script == nullptr) return nullptr;
  const auto found = script->entries.find(id);
  return found == script->entries.end() ? nullptr : &found->second;
}

const KeptCall* KeptResults::find_call(std::string_view cell_id, std::uint64_t number) const {
  return find(cell_id, {Kind::call, number});
}

std::size_t KeptResults::calls_lost(std::string_view cell_id) const {
  const Script* script = find_script(cell_id);
  return script == nullptr ? 0 : script->calls_lost;
}

bool KeptResults::has_calls(std::string_view cell_id) const {
  const Script* script = find_script(cell_id);
  return script != nullptr && !script->entries.empty() && script->entries.begin()->first.first == Kind::call;
}

std::vector<KeptResults::Source> KeptResults::sources() const {
  std::vector<Source> sources;
  for (const Script& script : scripts_) {
    const auto found = script.entries.find({Kind::source, 0});
    if (found != script.entries.end()) sources.push_back({script.cell_id, found->second.value});
  }
  return sources;
}

bool KeptResults::is_key(std::string_view key) {
  if (!key.starts_with('@')) return false;
  key.remove_prefix(1);
  return take_number(key) > 0 && (key.empty() || key.starts_with('.'));
}

std::optional<std::string> KeptResults::load(std::string_view key, std::size_t max_bytes) const {
  if (!is_key(key)) return std::nullopt;
  const std::size_t dot = key.find('.');
  const std::string_view cell_id = key.substr(0, dot).substr(1);
  if (dot == std::string_view::npos) {
    return has_calls(cell_id) ? std::optional(list_calls(*find_script(cell_id), max_bytes)) : std::nullopt;
  }
  std::string_view rest = key.substr(dot + 1);
  if (constexpr std::string_view output = "output"; rest.starts_with(output)) {
    rest.remove_prefix(output.size());
    const Entry* text = find(cell_id, {Kind::output, rest.empty() ? 1 : take_number(rest)});
    if (text == nullptr || !rest.empty()) return std::nullopt;
    return checked_string(text->value, max_bytes);
  }
  const KeptCall* call = find_call(cell_id, take_number(rest));
  if (call == nullptr || call->truncated || call->value.empty()) return std::nullopt;
  if (rest == ".exact")
    return checked_size(protocol::with_long_integers_quoted(value_json(*call, max_bytes)), max_bytes);
  return rest.empty() ? std::optional(value_json(*call, max_bytes)) : std::nullopt;
}

std::string KeptResults::list_calls(const Script& script, std::size_t max_bytes) {
  std::string list = "[";
  for (std::uint64_t number = 1; number <= script.last_call; ++number) {
    check_size(list.size(), max_bytes);
    list += concat(number > 1 ? "," : "", R"({"call":)", number, R"(,"status":")");
    const auto found = script.entries.find({Kind::call, number});
    if (found == script.entries.end()) {
      list += R"(unknown"})";
      continue;
    }
    const KeptCall& call = found->second;
    list.append(status_name(call.outcome)).append(R"(","tool":)").append(json_string(call.tool));
    if (!call.arguments.empty()) list.append(R"(,"arguments":)").append(call.arguments);
    if (!call.error.empty()) list.append(R"(,"error":)").append(json_string(call.error));
    if (!call.value.empty() && !call.truncated) {
      check_size(list.size() + call.value.size(), max_bytes);
      list.append(call.outcome == CallOutcome::succeeded ? R"(,"result":)" : R"(,"details":)");
      list.append(value_json(call, max_bytes));
    }
    list += '}';
  }
  list += ']';
  return checked_size(std::move(list), max_bytes);
}

}  // namespace toolcell::cells
