#include "cells/running_commands.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::cells {
namespace {

constexpr std::size_t most_session_ids = 16;
/// More than the default output budget shows.
constexpr std::size_t searched_output_bytes = std::size_t{64} << 10;

/// The number under that key in a flat JSON object. The key cannot be mistaken for text, where its quotes are escaped.
std::string_view session_id_in(std::string_view json) {
  constexpr std::string_view key = R"("session_id":)";
  const std::size_t at = json.find(key);
  if (at == std::string_view::npos) return {};
  const std::string_view value = trimmed(json.substr(at + key.size(), 24));
  return value.substr(0, value.find_first_not_of("0123456789"));
}

}  // namespace

void RunningCommands::call_ended(const KeptCall& call) {
  if (call.outcome != CallOutcome::succeeded || (call.tool != "exec_command" && call.tool != "write_stdin")) return;
  std::erase(session_ids_, session_id_in(call.arguments));
  const std::string_view running = session_id_in(call.value);
  if (!running.empty() && session_ids_.size() < most_session_ids && std::ranges::count(session_ids_, running) == 0) {
    session_ids_.emplace_back(running);
  }
}

void RunningCommands::printed(std::string_view text) {
  if (session_ids_.empty()) return;
  text = text.substr(0, searched_output_bytes);
  // Ids are small numbers, so "step 1" does not show that the model has seen one.
  const bool names_a_session = text.find("session") != std::string_view::npos;
  std::erase_if(session_ids_,
                [&](const std::string& id) { return trimmed(text) == id || (names_a_session && has_word(text, id)); });
}

std::string RunningCommands::note() const {
  if (session_ids_.empty()) return {};
  return concat(session_ids_.size() == 1 ? "A command is" : "Commands are",
                " still running: read on with tools.write_stdin({session_id: ", join(session_ids_, " or "), "}).");
}

}  // namespace toolcell::cells
