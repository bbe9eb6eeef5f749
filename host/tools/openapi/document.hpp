#pragma once

#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "schema/reference.hpp"

namespace toolcell::openapi {

/// A part of the document that cannot be used. The rest can.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A parsed OpenAPI document, whose references can be followed.
class Document {
 public:
  /// `text` is JSON or YAML. Throws std::invalid_argument, with the place, unless it is OpenAPI 3 with `paths`.
  explicit Document(const std::string& text);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const Json& root() const { return root_; }

  /// What the `$ref` of `reference` names. Throws Unusable if that is in another document or nowhere.
  const Json& target_of(const Json& reference);
  /// `value`, or the end of its chain of references. Also throws Unusable if they are circular.
  const Json& resolved(const Json& value);

 private:
  Json root_;
  schema::PointerFollower pointers_;
};

}  // namespace toolcell::openapi
