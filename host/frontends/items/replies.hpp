#pragma once

// The items by which a harness answers what a script or program has asked of it.

#include <string_view>

#include <toolcell/program.hpp>

namespace toolcell::responses {

bool is_reply(std::string_view type);

/// Its id is the `call_id` of a call, or the `id` of a request. An `error` becomes a ToolResult. Throws ItemError.
ClientReply read_reply(Json item);

/// Holds a reply to the kind of request that its id names (see shapes.hpp), and turns an error into the refusal of an
/// approval. Throws ItemError if the reply is of another kind.
void fit_to_request(ClientReply& reply);

}  // namespace toolcell::responses
