#include "openapi/document.hpp"

#include <toolcell/openapi.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "catalog/entry.hpp"
#include "openapi/yaml.hpp"

namespace toolcell::openapi {
namespace {

constexpr int max_reference_chain = 64;

Json parse_json_or_yaml(const std::string& text) {
  if (text.find('\0') != std::string::npos)
    throw std::invalid_argument("the file has NUL bytes, as UTF-16 does; save it as UTF-8");
  if (!is_valid_utf8(text)) throw std::invalid_argument("the file is not in UTF-8; save it as UTF-8");
  const std::string_view start = trimmed(without_bom(text));
  if (start.starts_with("```"))
    throw std::invalid_argument("the file starts with a Markdown fence; remove the ``` lines");
  if (start.starts_with('{') || start.starts_with('/')) return parse_json(text, {.relaxed = true});
  return parse_json(yaml_to_json(text, max_openapi_bytes));
}

}  // namespace

Document::Document(const std::string& text) : root_(parse_json_or_yaml(text)) {
  if (root_.contains("swagger")) throw std::invalid_argument("this is Swagger 2; convert it to OpenAPI 3");
  // In YAML, a bare 3.0 is a number.
  const Json& version = field(root_, "openapi");
  if (version.is_null()) throw std::invalid_argument(R"(this is not an OpenAPI document: it has no "openapi" field)");
  if (!text_of(version).starts_with("3.") && !(version.is_number() && version >= 3 && version < 4))
    throw std::invalid_argument(
        concat(R"("openapi" must be a version such as "3.1.0", not )", catalog::shown(version)));
  if (!field(root_, "paths").is_object()) throw std::invalid_argument(R"("paths" is missing, or is not an object)");
}

const Json& Document::target_of(const Json& reference) {
  const Json& uri = field(reference, "$ref");
  if (!text_of(uri).starts_with('#')) {
    throw Unusable(concat("the reference ", catalog::shown(uri),
                          " is to another document, which is never read; bundle the API into one file"));
  }
  const Json* target = pointers_.follow_local(root_, text_of(uri));
  if (target == nullptr) throw Unusable(concat("the reference ", catalog::shown(uri), " leads nowhere"));
  return *target;
}

const Json& Document::resolved(const Json& value) {
  const Json* end = &value;
  for (int length = 0; end->contains("$ref"); ++length) {
    if (length == max_reference_chain)
      throw Unusable(concat("the reference ", catalog::shown(value["$ref"]), " is circular"));
    end = &target_of(*end);
  }
  return *end;
}

}  // namespace toolcell::openapi
