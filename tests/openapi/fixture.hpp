#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/concat.hpp"
#include "openapi/operations.hpp"

namespace toolcell::openapi {

/// Reads a YAML document that has a server, and then `rest`.
inline OperationList read_yaml(std::string_view rest, OpenApi api = {}) {
  api.name = "api";
  return read_operations(concat("openapi: 3.0\nservers: [{url: 'http://api.test/v1/'}]\n", rest), api);
}

}  // namespace toolcell::openapi
