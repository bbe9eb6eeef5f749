#include "cells/call_ids.hpp"

#include <atomic>
#include <charconv>
#include <cstdint>

#include <toolcell/call.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"

namespace toolcell::cells {
namespace {

std::atomic<std::uint64_t> ids_made = 0;

const std::string& prefix() {
  static const std::string own = concat("call_", random_hex(12), '_');
  return own;
}

}  // namespace

std::string new_call_id() { return concat(prefix(), ++ids_made); }

std::error_code why_not_pending(const std::string& call_id) {
  std::uint64_t number = 0;
  if (call_id.starts_with(prefix()))
    std::from_chars(call_id.data() + prefix().size(), call_id.data() + call_id.size(), number);
  const bool made_here = number > 0 && number <= ids_made && call_id == concat(prefix(), number);
  return made_here ? CallIdError::ended : CallIdError::unknown;
}

}  // namespace toolcell::cells
