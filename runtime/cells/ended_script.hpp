#pragma once

#include <span>
#include <string>
#include <string_view>

#include <toolcell/cell.hpp>

#include "cells/call_ledger.hpp"
#include "cells/kept_results.hpp"
#include "protocol/messages.hpp"

namespace toolcell::cells {

/// Hints read no more of a source than this, since they run on the thread that serves every session.
inline constexpr std::size_t examined_source_bytes = std::size_t{64} << 10;

/// What is known about a script once it has ended.
struct EndedScript {
  const protocol::Finished& end;
  std::string_view cell_id;
  std::string_view source;
  const CellSettings& settings;
  const CallHistory& calls;
  const ToolDirectory& tools;
  const KeptResults& kept;
  /// False for a steered script, which has no `load`.
  bool has_store = true;
  /// The last name that the script looked for in `tools` and did not find.
  std::string_view missing_tool{};
  /// The last key of a kept result that it tried to load and did not find.
  std::string_view missing_kept_key{};
  /// It printed, notified or stored something.
  bool printed_or_stored = false;
  /// Notes to pass on as they are, such as those that came with its calls' results, and from CellHooks::closing_notes.
  std::span<const std::string> further_notes{};

  std::string_view examined_source() const { return source.substr(0, examined_source_bytes); }
  /// The first line of the error, or the start of a long one.
  std::string_view message() const {
    const std::string_view start = std::string_view(end.error).substr(0, 1024);
    return start.substr(0, start.find('\n'));
  }
};

}  // namespace toolcell::cells
