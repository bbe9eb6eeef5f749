#pragma once

// What a model reads, as a `CallToolResult`.

#include <string_view>

#include <toolcell/observation.hpp>

namespace toolcell::mcp_server {

Json text_block(std::string_view text);

/// A failure that the model can act on.
Json error_result(std::string_view text);

/// A block for each of the observation's items for a model, as far as the revision `version` has one. For programs,
/// `_meta` has the status and the cell's id.
Json observation_result(const Observation& seen, std::string_view version);

}  // namespace toolcell::mcp_server
