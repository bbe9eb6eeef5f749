#pragma once

#include <string>
#include <vector>

#include <toolcell/openapi.hpp>

#include "openapi/operation.hpp"

namespace toolcell::openapi {

struct OperationList {
  struct Entry {
    ToolSpec spec;
    Operation operation;
  };

  std::vector<Entry> entries{};
  std::vector<std::string> warnings{};
};

/// The operations that `api` offers of the document `text`, in their order. Does no I/O. Throws std::invalid_argument,
/// with the place, for a document or an `api` that cannot be used at all.
OperationList read_operations(const std::string& text, const OpenApi& api);

}  // namespace toolcell::openapi
