#include "lines/observation_json.hpp"

#include <nlohmann/json.hpp>

namespace toolcell::lines {
namespace {

double in_ms(std::chrono::microseconds time) { return std::chrono::duration<double, std::milli>(time).count(); }

}  // namespace

Json item_json(const OutputItem& item) {
  if (item.kind == ItemKind::text) return {{"type", "text"}, {"text", item.content}};
  if (item.kind == ItemKind::audio) return {{"type", "audio"}, {"audio_url", item.content}};
  return {{"type", "image"}, {"image_url", item.content}, {"detail", to_string(item.detail)}};
}

Json usage_json(const Usage& usage) {
  return {{"wall_ms", in_ms(usage.wall_time)}, {"cpu_ms", in_ms(usage.cpu_time)}, {"calls", usage.calls}};
}

Json observation_json(const Observation& seen) {
  Json fields = {{"status", to_string(seen.status)},
                 {"cause", to_string(seen.cause)},
                 {"cell_id", seen.cell_id},
                 {"items", Json::array()},
                 {"error", seen.error},
                 {"notifications", seen.notifications},
                 {"notes", seen.notes},
                 {"elapsed_ms", in_ms(seen.elapsed)},
                 {"usage", usage_json(seen.usage)}};
  Json& items = fields["items"];
  for (const OutputItem& item : seen.items) items.push_back(item_json(item));
  return fields;
}

Json cell_json(const CellInfo& cell) {
  return {{"cell_id", cell.cell_id},
          {"running", cell.running},
          {"observed", cell.observed},
          {"pending_calls", cell.pending_calls},
          {"usage", usage_json(cell.usage)}};
}

JsonText event_json(const Event& event, EventContent content) {
  const auto* end = std::get_if<CellEnded>(&event.body);
  if (end == nullptr || !end->output || content.output) return event.to_json({.results = content.results});
  // Another reader of the session's events has asked for the output.
  Event without_output = event;
  std::get<CellEnded>(without_output.body).output.reset();
  return without_output.to_json();
}

}  // namespace toolcell::lines
