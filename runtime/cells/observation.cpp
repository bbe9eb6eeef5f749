#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include <toolcell/limits.hpp>
#include <toolcell/observation.hpp>

#include "base/concat.hpp"
#include "cells/notes.hpp"

namespace toolcell {
namespace {

std::string status_line(const Observation& seen) {
  return seen.status == Status::yielded ? concat("Script running with cell ID ", seen.cell_id)
                                        : concat("Script ", to_string(seen.status));
}

std::string header(const Observation& seen) {
  const auto tenths = (seen.elapsed.count() + 50'000) / 100'000;
  return concat(status_line(seen), "\nWall time ", tenths / 10, '.', tenths % 10, " seconds\nOutput:\n");
}

}  // namespace

Json to_input_part(const OutputItem& item) {
  if (item.kind == ItemKind::text) return {{"type", "input_text"}, {"text", item.content}};
  if (item.kind == ItemKind::audio) return {{"type", "input_audio"}, {"audio_url", item.content}};
  return {{"type", "input_image"}, {"image_url", item.content}, {"detail", to_string(item.detail)}};
}

std::string Observation::text() const {
  std::vector<std::string_view> texts;
  for (const OutputItem& item : items) {
    if (item.kind == ItemKind::text) texts.emplace_back(item.content);
  }
  return join(texts, "\n");
}

std::string Observation::notes_text() const { return notes.empty() ? "" : cells::joined_notes(notes); }

std::vector<OutputItem> Observation::to_model_items() const {
  std::vector<OutputItem> all = {{.content = status == Status::refused ? error : header(*this)}};
  all.insert(all.end(), items.begin(), items.end());
  if (status == Status::failed && !budgeted) all.push_back({.content = script_error_text(error)});
  for (const std::string& text : notifications)
    all.push_back({.content = concat("Cell ", cell_id, " notified: ", text)});
  all.push_back({.content = notes_text()});
  // Some providers refuse an empty text.
  std::erase_if(all, [](const OutputItem& item) { return item.content.empty(); });
  return all;
}

Json Observation::to_model_output() const {
  const std::vector<OutputItem> all = to_model_items();
  if (all.size() == 1) return all.front().content;
  Json parts = Json::array();
  for (const OutputItem& item : all) parts.push_back(to_input_part(item));
  return parts;
}

std::string script_error_text(std::string_view error) { return concat("Script error:\n", error); }

// Counted by their size alone, tiny notifications would take many times the limit in memory.
std::size_t notification_cost(std::string_view text) { return std::max<std::size_t>(text.size(), 32); }

std::string_view to_string(Status status) {
  constexpr std::array names = {"completed", "failed", "yielded", "terminated", "refused"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view to_string(Cause cause) {
  constexpr std::array names = {
      "none",       "syntax",  "script",      "tool",         "stalled",          "cpu",           "memory", "limit",
      "terminated", "crashed", "bad_request", "unknown_cell", "already_observed", "session_closed"};
  return names.at(static_cast<std::size_t>(cause));
}

std::string_view to_string(ImageDetail detail) {
  constexpr std::array names = {"auto", "low", "high", "original"};
  return names.at(static_cast<std::size_t>(detail));
}

}  // namespace toolcell
