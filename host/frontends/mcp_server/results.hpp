#pragma once

// What a model reads, as a `CallToolResult`.

#include <string_view>

#include <toolcell/answer.hpp>

namespace toolcell::mcp_server {

Json text_block(std::string_view text);

/// A failure that the model can act on.
Json error_result(std::string_view text);

/// The answer, as far as the revision `version` can carry it. For a client's own code, `_meta` has a script's status
/// and its cell's id.
Json call_result(const Answer& answer, std::string_view version);

}  // namespace toolcell::mcp_server
