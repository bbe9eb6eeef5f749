#pragma once

#include <set>
#include <string>

#include "openapi/operation.hpp"
#include "openapi/schemas.hpp"

namespace toolcell::openapi {

/// Reads the parameters, body and responses of one operation. Its members throw Unusable.
class OperationReader {
 public:
  /// Completes `operation`, which has its method, path and reserved names. `reserved_headers` are in lower case.
  OperationReader(Document& document, SchemaConverter& schemas, const std::set<std::string>& reserved_headers,
                  Operation& operation);

  /// The schema of the tool's arguments. `path_item` holds `source`.
  Json read_arguments(const Json& path_item, const Json& source);
  /// The schema of `{status, headers, data}`.
  Json read_result(const Json& source);

 private:
  void add_parameter(const Json& source, bool is_shared);
  void add_body(const Json& reference);
  void add_argument(const std::string& name, Json schema, const Json& source, bool required);
  Json schema_of(const Json& holder, std::string_view shared_name);
  Json data_of(const Json& reference, std::set<std::string>& media_types);

  Document* document_;
  SchemaConverter* schemas_;
  const std::set<std::string>* reserved_headers_;
  Operation* operation_;
  std::string place_;
  Json::object_t properties_;
  Json required_ = Json::array();
};

}  // namespace toolcell::openapi
