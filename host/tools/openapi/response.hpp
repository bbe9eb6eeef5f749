#pragma once

#include <cstddef>

#include <toolcell/json.hpp>

#include "http_client/message.hpp"

namespace toolcell::openapi {

/// `{status, headers, data}`. The data is parsed JSON, a text, a `data:` URL for an image or other bytes, or null.
Json value_of(http::Response response);

/// About how much memory value_of() needs, the body included.
std::size_t bytes_to_parse(const http::Response& response);

}  // namespace toolcell::openapi
