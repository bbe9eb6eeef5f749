#pragma once

#include <sys/resource.h>

#include <string>
#include <vector>

#include "base/concat.hpp"

namespace toolcell {

/// Names this process's limits on data and on address space, as a shell sets them, if they are below these sizes. Empty
/// if neither is.
inline std::string ulimits_below(rlim_t data_bytes, rlim_t address_bytes) {
  std::vector<std::string> limits;
  const auto add = [&](decltype(RLIMIT_DATA) resource, char flag, rlim_t wanted) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0 && limit.rlim_cur < wanted)
      limits.push_back(concat("`ulimit -", flag, ' ', limit.rlim_cur / 1024, '`'));
  };
  add(RLIMIT_DATA, 'd', data_bytes);
  add(RLIMIT_AS, 'v', address_bytes);
  return join(limits, " and ");
}

}  // namespace toolcell
