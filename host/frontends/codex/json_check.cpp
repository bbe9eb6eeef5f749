#include "codex/json_check.hpp"

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "codex/rpc_error.hpp"

namespace toolcell::codex {

void check_json(std::string_view field, std::string_view text) {
  constexpr std::size_t max_depth = 127;
  if (const auto fault = json_fault(text, max_depth))
    throw RpcError(Code::invalid_argument, concat(field, " is not valid JSON: ", *fault));
}

}  // namespace toolcell::codex
