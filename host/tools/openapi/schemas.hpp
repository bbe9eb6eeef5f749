#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <toolcell/tool_spec.hpp>

#include "openapi/document.hpp"

namespace toolcell::openapi {

/// Turns a document's schemas into those of tools. Whatever is referred to becomes one shared definition, so the tools
/// together are no larger than the document.
class SchemaConverter {
 public:
  /// A reference that cannot be followed allows any value, and adds to `warnings`.
  SchemaConverter(Document& document, std::vector<std::string>& warnings)
      : document_(&document), warnings_(&warnings) {}

  /// `schema` is in the document, and `place` says where.
  Json convert(const Json& schema, std::string_view place);
  /// The same for the schema of a parameter, body or response that many operations may use. A large one becomes a
  /// definition that is named after `name`.
  Json convert_shared(const Json& schema, std::string_view place, std::string_view name);

  /// Complete once finish() has been called.
  std::shared_ptr<const SchemaDefinitions> definitions() const { return definitions_; }
  void finish();

 private:
  struct Pending {
    const Json* source;
    Json* definition;
    std::string place;
  };

  void normalise(Json& schema, std::string_view place);
  void relax_required(Json& schema);
  std::string reference_to(const Json& target, std::string_view place, std::string_view name);

  Document* document_;
  std::vector<std::string>* warnings_;
  std::shared_ptr<SchemaDefinitions> definitions_ = std::make_shared<SchemaDefinitions>();
  std::unordered_map<const Json*, std::string> references_;
  std::deque<Pending> pending_;
};

}  // namespace toolcell::openapi
