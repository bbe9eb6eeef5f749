#pragma once

#include <toolcell/json.hpp>

#include "http_client/message.hpp"

namespace toolcell::openapi {

/// `{status, headers, data}`. The data is parsed JSON, a text, a `data:` URL for an image or other bytes, or null.
Json value_of(http::Response response);

}  // namespace toolcell::openapi
