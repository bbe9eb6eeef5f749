#pragma once

#include <nlohmann/json.hpp>

#include <toolcell/runtime.hpp>

namespace toolcell::testing {

/// Plays one case of cells.jsonl (see README.md) and returns it with each `expect` replaced by what happened.
nlohmann::json play_case(const Runtime& runtime, const Json& recorded);

}  // namespace toolcell::testing
