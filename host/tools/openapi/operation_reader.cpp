#include "openapi/operation_reader.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/entry.hpp"
#include "http/headers.hpp"

namespace toolcell::openapi {
namespace {

using Location = Parameter::Location;
using Style = Serialization::Style;
using Kind = RequestBody::Kind;

constexpr std::size_t max_parameters = 1000;
constexpr std::size_t max_responses = 600;
constexpr std::size_t max_argument_description_bytes = 4000;

std::string bare_type(std::string_view media_type) {
  if (media_type.find_first_of("\r\n") != std::string_view::npos) throw Unusable("a media type has a line break");
  return lower_case(std::string(trimmed(media_type.substr(0, media_type.find(';')))));
}

/// The last part of a `$ref`, or nothing for an object that is written in place.
std::string_view referred_name(const Json& reference) {
  const std::string_view uri = text_field(reference, "$ref");
  return uri.substr(uri.rfind('/') + 1);
}

Serialization serialization_of(const Json& source, Location location) {
  struct Known {
    std::string_view name;
    Style style;
    Location location;
  };
  constexpr std::array styles{Known{"simple", Style::simple, Location::path},
                              Known{"label", Style::label, Location::path},
                              Known{"matrix", Style::matrix, Location::path},
                              Known{"simple", Style::simple, Location::header},
                              Known{"form", Style::form, Location::query},
                              Known{"spaceDelimited", Style::space_delimited, Location::query},
                              Known{"pipeDelimited", Style::pipe_delimited, Location::query},
                              Known{"deepObject", Style::deep_object, Location::query}};
  // The first style of each location is its default.
  const std::string_view name = text_field(source, "style");
  const auto* known = std::ranges::find_if(
      styles, [&](const Known& each) { return each.location == location && (name.empty() || name == each.name); });
  if (known == styles.end()) throw Unusable(concat("the style ", catalog::shown(name), " cannot be used there"));
  const Json& explode = field(source, "explode");
  return {known->style, explode.is_boolean() ? explode.get<bool>() : known->style == Style::form};
}

Kind body_kind(const std::string& type) {
  if (is_json_type(type) || type == "*/*") return Kind::json;
  if (type == "application/x-www-form-urlencoded") return Kind::form;
  if (type == "multipart/form-data") return Kind::multipart;
  const bool is_text =
      type.starts_with("text/") || type.ends_with("xml") || type.ends_with("yaml") || type.ends_with("ndjson");
  return is_text && type.find('*') == std::string::npos ? Kind::text : Kind::none;
}

/// The member of `content` for which `rank` is least. Of equals, the first.
const Json::object_t::value_type& preferred(const Json& content, const auto& rank) {
  return *std::ranges::min_element(members_of(content), {},
                                   [&](const auto& media) { return rank(bare_type(media.first)); });
}

/// The fields of a form that take files. Throws Unusable if the form is of no use without them.
std::vector<std::string> file_fields_of(const Json& form, Document& document) {
  const auto is_file = [](const Json& each) {
    return field(each, "format") == "binary" || each.contains("contentMediaType");
  };
  const auto has_files = [&](const Json& each) { return is_file(each) || is_file(field(each, "items")); };
  const Json::object_t& properties = members_of(field(form, "properties"));
  std::vector<std::string> names;
  for (const auto& [name, reference] : properties) {
    const Json& property = document.resolved(reference);
    if (has_files(property) || std::ranges::any_of(elements_of(field(property, "anyOf")), has_files))
      names.push_back(name);
  }
  const auto is_file_field = [&](const Json& name) { return std::ranges::count(names, text_of(name)) > 0; };
  if (!names.empty() &&
      (names.size() == properties.size() || std::ranges::any_of(elements_of(field(form, "required")), is_file_field)))
    throw Unusable("its body is a form that needs a file");
  return names;
}

/// The names between braces.
std::set<std::string> placeholders_in(std::string_view path) {
  std::set<std::string> names;
  for (auto open = path.find('{'); open != std::string_view::npos; open = path.find('{', open + 1)) {
    const auto close = path.find_first_of("{}", open + 1);
    if (close == std::string_view::npos || path[close] == '{') throw Unusable("its path has a { that is not closed");
    const std::string_view name = path.substr(open + 1, close - open - 1);
    if (name.find_first_of("/?") != std::string_view::npos) throw Unusable("its path has a / or ? between braces");
    names.emplace(name);
  }
  return names;
}

}  // namespace

OperationReader::OperationReader(Document& document, SchemaConverter& schemas,
                                 const std::set<std::string>& reserved_headers, Operation& operation)
    : document_(&document),
      schemas_(&schemas),
      reserved_headers_(&reserved_headers),
      operation_(&operation),
      place_(concat(operation.method, ' ', operation.path)) {}

Json OperationReader::read_arguments(const Json& path_item, const Json& source) {
  if (source.contains("requestBody")) add_body(source["requestBody"]);
  if (field(source, "parameters").size() + field(path_item, "parameters").size() > max_parameters)
    throw Unusable(concat("it has more than ", max_parameters, " parameters"));
  // The operation's own parameters replace those of its path.
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::vector<std::pair<const Json*, bool>> parameters;
  for (const Json* holder : {&source, &path_item}) {
    if (holder->contains("parameters") && !(*holder)["parameters"].is_array() && !(*holder)["parameters"].is_null())
      throw Unusable(R"("parameters" must be an array)");
    for (const Json& reference : elements_of(field(*holder, "parameters"))) {
      const Json& parameter = document_->resolved(reference);
      if (seen.emplace(text_field(parameter, "in"), text_field(parameter, "name")).second)
        parameters.emplace_back(&parameter, &parameter != &reference);
    }
  }
  // Where two share a name, the one in the path keeps it.
  std::ranges::stable_partition(parameters, [](const auto& each) { return text_field(*each.first, "in") == "path"; });
  for (const auto& [parameter, is_shared] : parameters) add_parameter(*parameter, is_shared);
  for (const std::string& name : placeholders_in(operation_->path)) {
    if (!seen.contains({"path", name}))
      add_parameter({{"name", name}, {"in", "path"}, {"schema", {{"type", "string"}}}}, false);
  }

  Json schema{
      {"type", "object"}, {"properties", nullptr}, {"required", std::move(required_)}, {"additionalProperties", false}};
  schema["properties"] = std::move(properties_);
  return schema;
}

void OperationReader::add_parameter(const Json& source, bool is_shared) {
  Parameter parameter{.name = std::string(text_field(source, "name"))};
  const std::string_view place = text_field(source, "in");
  const bool required = place == "path" || field(source, "required") == true;
  if (parameter.name.empty()) throw Unusable("a parameter has no name");
  if (place == "path") {
    parameter.location = Location::path;
    if (operation_->path.find(concat('{', parameter.name, '}')) == std::string::npos) return;
  } else if (place == "header") {
    parameter.location = Location::header;
    if (reserved_headers_->contains(lower_case(parameter.name))) return;
    if (!http::is_token(parameter.name)) throw Unusable(concat(catalog::shown(parameter.name), " cannot be a header"));
  } else if (place == "query") {
    if (operation_->reserved_query_names->contains(parameter.name)) return;
  } else if (place == "cookie") {
    // Cookies are credentials, which only the entry's headers can give.
    return;
  } else {
    throw Unusable(concat("the parameter ", catalog::shown(parameter.name), R"( has no valid "in")"));
  }

  const Json::object_t& content = members_of(field(source, "content"));
  parameter.serialization = serialization_of(source, parameter.location);
  parameter.serialization.as_json = !content.empty() && is_json_type(bare_type(content.front().first));
  parameter.argument = parameter.name;
  while (properties_.count(parameter.argument) > 0) parameter.argument += concat('_', place);
  add_argument(parameter.argument,
               schema_of(content.empty() ? source : content.front().second, is_shared ? parameter.name : ""), source,
               required);
  operation_->parameters.push_back(std::move(parameter));
}

void OperationReader::add_body(const Json& reference) {
  const Json& source = document_->resolved(reference);
  const bool required = field(source, "required") == true;
  if (operation_->only_reads() && required) throw Unusable(concat(operation_->method, " cannot have a body"));
  if (operation_->only_reads() || members_of(field(source, "content")).empty()) return;

  const auto& [declared_type, media] = preferred(source["content"], [](const std::string& type) {
    // Documents often give JSON Patch, which is an array, the schema of the object that it changes.
    return std::tuple(body_kind(type) == Kind::none, body_kind(type), type != "application/json",
                      type == "application/json-patch+json");
  });
  const std::string type = bare_type(declared_type);
  RequestBody& body = operation_->body;
  body = {body_kind(type), type.find('*') == std::string::npos ? declared_type : "application/json"};
  if (body.kind == Kind::none)
    throw Unusable(concat("its body is ", abridged(type, 100), ", and not JSON, a form or text"));
  if (body.kind == Kind::multipart)
    body.file_fields = file_fields_of(document_->resolved(field(media, "schema")), *document_);
  for (const auto& [name, encoding] : members_of(field(media, "encoding"))) {
    if (encoding.contains("style") || encoding.contains("explode"))
      body.fields[name] = serialization_of(encoding, Location::query);
  }
  Json schema = body.kind == Kind::text ? Json{{"type", "string"}, {"contentMediaType", type}}
                                        : schema_of(media, referred_name(reference));
  add_argument(body_argument, std::move(schema), source, required);
}

void OperationReader::add_argument(const std::string& name, Json schema, const Json& source, bool required) {
  if (!schema.is_object()) schema = Json::object();
  if (const std::string_view description = text_field(source, "description"); !description.empty())
    schema["description"] = abridged(description, max_argument_description_bytes);
  if (field(source, "deprecated") == true) schema["deprecated"] = true;
  properties_.emplace_back(name, std::move(schema));
  if (required) required_.push_back(name);
}

/// `shared_name` is empty unless other operations may have this very schema.
Json OperationReader::schema_of(const Json& holder, std::string_view shared_name) {
  const Json& schema = field(holder, "schema");
  return shared_name.empty() ? schemas_->convert(schema, place_)
                             : schemas_->convert_shared(schema, place_, shared_name);
}

Json OperationReader::read_result(const Json& source) {
  const Json& responses = field(source, "responses");
  if (responses.size() > max_responses) throw Unusable(concat("it has more than ", max_responses, " responses"));
  const auto is_success = [](const auto& response) { return response.first.starts_with('2'); };
  const bool lists_success = std::ranges::any_of(members_of(responses), is_success);
  std::set<std::string> media_types;
  Json forms = Json::array();
  for (const auto& response : members_of(responses)) {
    if (lists_success ? !is_success(response) : response.first != "default") continue;
    Json form = data_of(response.second, media_types);
    // A response that lists no content often has some all the same.
    if (form.is_null()) form = response.first == "204" ? Json{{"type", "null"}} : Json::object();
    if (std::ranges::count(elements_of(forms), form) == 0) forms.push_back(std::move(form));
  }
  operation_->accept = join(media_types, ", ");
  // So that one undescribed response does not hide the type of the others.
  if (forms.size() > 1) std::ranges::replace(forms.get_ref<Json::array_t&>(), Json::object(), Json{{"type", "null"}});

  Json schema{{"type", "object"},
              {"required", {"status", "headers", "data"}},
              {"properties",
               {{"status", {{"type", "integer"}}},
                {"headers", {{"type", "object"}, {"additionalProperties", {{"type", "string"}}}}},
                {"data", Json::object()}}}};
  Json& data = schema["properties"]["data"];
  if (forms.size() == 1) data = std::move(forms[0]);
  if (forms.size() > 1) data["anyOf"] = std::move(forms);
  return schema;
}

/// The schema of one response's data, or null if it lists none.
Json OperationReader::data_of(const Json& reference, std::set<std::string>& media_types) {
  const Json& content = field(document_->resolved(reference), "content");
  if (members_of(content).empty() || operation_->method == "HEAD") return nullptr;
  const auto& [declared_type, media] = preferred(content, [](const std::string& type) {
    return std::tuple(type != "application/json", !is_json_type(type), !type.starts_with("text/"));
  });
  const std::string type = bare_type(declared_type);
  media_types.insert(declared_type);
  if (is_json_type(type) || type == "*/*") return schema_of(media, referred_name(reference));
  if (type.starts_with("image/")) return {{"type", "string"}, {"description", "A data: URL, for image()."}};
  return {{"type", "string"}};
}

}  // namespace toolcell::openapi
