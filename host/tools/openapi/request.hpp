#pragma once

#include <optional>

#include <toolcell/json.hpp>

#include "http_client/message.hpp"
#include "openapi/operation.hpp"

namespace toolcell::openapi {

/// The request for one call, with `headers` among its own. Each argument stays one value in its own place, whether or
/// not it has been checked against its schema. Throws ToolError for one that cannot.
http::Request build_request(const Operation& operation, const Json& arguments, const http::Headers& headers);

/// The request that `response` redirects `request` to, or nothing if it is not to be followed. Another origin gets only
/// a GET or HEAD, and none of the headers that could be credentials.
std::optional<http::Request> redirected(http::Request request, const http::Response& response, bool same_origin);

}  // namespace toolcell::openapi
