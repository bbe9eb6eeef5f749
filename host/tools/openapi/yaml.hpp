#pragma once

#include <cstddef>
#include <string>

namespace toolcell::openapi {

/// The first document of `yaml` as JSON text, by YAML 1.2's core schema, with aliases and merge keys expanded. Throws
/// std::invalid_argument, with the line, if it is malformed or expands to more than `max_bytes`.
std::string yaml_to_json(const std::string& yaml, std::size_t max_bytes);

}  // namespace toolcell::openapi
