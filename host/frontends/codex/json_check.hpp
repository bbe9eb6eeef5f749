#pragma once

#include <string_view>

namespace toolcell::codex {

/// Throws RpcError, naming `field`, unless `text` is one JSON value in UTF-8, less than 128 levels deep and without
/// a lone surrogate. Builds no value.
void check_json(std::string_view field, std::string_view text);

}  // namespace toolcell::codex
