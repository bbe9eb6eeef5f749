#include "openapi/request.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <toolcell/call.hpp>
#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/text.hpp"
#include "http_client/url.hpp"

namespace toolcell::openapi {
namespace {

/// Names and values that are percent-encoded already.
using EncodedFields = std::vector<std::pair<std::string, std::string>>;

[[noreturn]] void refuse_argument(std::string_view argument, std::string_view problem) {
  throw ToolError(concat("invalid arguments: `", argument, "` ", problem), call_error::invalid_arguments);
}

std::string encoded_text(const Json& value) { return http::percent_encoded(plain_text(value)); }

/// Encodes a scalar, each element of an array, or each member of an object with `between` after its key.
std::vector<std::string> pieces_of(const Json& value, std::string_view between, std::string (*encode)(const Json&)) {
  std::vector<std::string> pieces;
  if (!value.is_structured()) pieces.push_back(encode(value));
  for (const Json& element : elements_of(value)) pieces.push_back(encode(element));
  for (const auto& [key, member] : members_of(value)) pieces.push_back(concat(encode(key), between, encode(member)));
  return pieces;
}

Json to_serialize(const Json& value, const Serialization& how) {
  return how.as_json ? Json(JsonText(value).release()) : value;
}

std::string path_value(const Parameter& parameter, const Json& given) {
  const Serialization& how = parameter.serialization;
  const Json value = to_serialize(given, how);
  const std::vector<std::string> pieces = pieces_of(value, how.explode ? "=" : ",", encoded_text);
  if (how.style == Serialization::Style::label) return '.' + join(pieces, how.explode ? "." : ",");
  if (how.style != Serialization::Style::matrix) return join(pieces, ",");
  const std::string prefix =
      how.explode && value.is_object() ? ";" : concat(';', http::percent_encoded(parameter.name), '=');
  return prefix + join(pieces, how.explode ? prefix : ",");
}

void add_deep_fields(const std::string& name, const Json& value, EncodedFields& fields) {
  if (!value.is_structured()) {
    if (!value.is_null()) fields.emplace_back(http::percent_encoded(name), encoded_text(value));
    return;
  }
  for (const auto& part : value.items()) add_deep_fields(concat(name, '[', part.key(), ']'), part.value(), fields);
}

void add_fields(const std::string& name, const Json& given, const Serialization& how, EncodedFields& fields) {
  using enum Serialization::Style;
  const Json value = to_serialize(given, how);
  if (how.style == deep_object) {
    add_deep_fields(name, value, fields);
  } else if (how.explode && value.is_object()) {
    for (const auto& [key, member] : members_of(value)) {
      if (member.is_null()) continue;
      for (const Json& each : member.is_array() ? member : Json::array({member}))
        fields.emplace_back(http::percent_encoded(key), encoded_text(each));
    }
  } else if (how.explode) {
    for (std::string& piece : pieces_of(value, "", encoded_text))
      fields.emplace_back(http::percent_encoded(name), std::move(piece));
  } else if (!value.empty()) {
    std::string_view separator = how.style == pipe_delimited ? "%7C" : ",";
    if (how.style == space_delimited) separator = "%20";
    fields.emplace_back(http::percent_encoded(name), join(pieces_of(value, separator, encoded_text), separator));
  }
}

std::string joined_fields(const EncodedFields& fields) {
  std::string text;
  for (const auto& [name, value] : fields) text += concat(text.empty() ? "" : "&", name, '=', value);
  return text;
}

/// The part before any `?`, and the part after it.
std::pair<std::string, std::string> split_query(const std::string& text) {
  const std::size_t mark = text.find('?');
  return {text.substr(0, mark), mark == std::string::npos ? "" : text.substr(mark + 1)};
}

/// Servers and proxies drop an empty segment or `.`, and go up for `..`, so a request would reach another operation.
void check_segments(std::string_view filled, std::string_view pattern) {
  while (!pattern.empty()) {
    const std::string_view segment = filled.substr(1, filled.find('/', 1) - 1);
    const std::string_view expected = pattern.substr(1, pattern.find('/', 1) - 1);
    // Some servers decode an escaped slash before they look at the path.
    const std::string decoded = catalog::replaced(concat('/', percent_decoded(segment), '/'), "\\", "/");
    const auto has = [&](const char* piece) { return decoded.find(piece) != std::string::npos; };
    if (has("/./") || has("/../") || (segment.empty() && !expected.empty()))
      refuse_argument(expected, R"(in the path cannot be empty, or have a part that is "." or "..")");
    filled.remove_prefix(segment.size() + 1);
    pattern.remove_prefix(expected.size() + 1);
  }
}

std::string url_of(const Operation& operation, const Json& arguments) {
  // An encoded value has no braces, so it cannot be taken for another placeholder.
  std::string filled = operation.path;
  EncodedFields fields;
  for (const Parameter& parameter : operation.parameters) {
    const Json& value = field(arguments, parameter.argument);
    if (parameter.location == Parameter::Location::path) {
      if (value.is_null()) refuse_argument(parameter.argument, "is missing");
      filled = catalog::replaced(filled, concat('{', parameter.name, '}'), path_value(parameter, value));
    } else if (parameter.location == Parameter::Location::query && !value.is_null()) {
      add_fields(parameter.name, value, parameter.serialization, fields);
    }
  }
  // The keys of an object become names in the query.
  for (const auto& [name, value] : fields) {
    if (operation.reserved_query_names->contains(percent_decoded(name)))
      refuse_argument(name, "is a credential, which a script cannot set");
  }
  const auto [base, base_query] = split_query(operation.base_url);
  const auto [path, path_query] = split_query(filled);
  check_segments(path, split_query(operation.path).first);
  std::vector<std::string> queries{base_query, path_query, joined_fields(fields)};
  std::erase(queries, "");
  return concat(base, catalog::replaced(path, " ", "%20"), queries.empty() ? "" : "?", join(queries, "&"));
}

std::string header_value(const Parameter& parameter, const Json& value) {
  const Serialization& how = parameter.serialization;
  std::string text = join(pieces_of(to_serialize(value, how), how.explode ? "=" : ",", plain_text), ",");
  if (std::ranges::any_of(text, [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7F; }))
    refuse_argument(parameter.argument, "is a header, and cannot have a line break or control character");
  return text;
}

std::string form_body(const RequestBody& body, const Json& value) {
  EncodedFields fields;
  for (const auto& [name, member] : members_of(value)) {
    if (member.is_null()) continue;
    const auto own = body.fields.find(name);
    // Without a style of its own, an object is sent as JSON.
    add_fields(name, member, own != body.fields.end() ? own->second : Serialization{.as_json = member.is_object()},
               fields);
  }
  return joined_fields(fields);
}

void set_multipart_body(const Json& value, http::Request& request) {
  std::vector<std::string> parts;
  for (const auto& [name, member] : members_of(value)) {
    if (member.is_null()) continue;
    const std::string quoted =
        catalog::replaced(catalog::replaced(catalog::replaced(name, "\"", "%22"), "\r", "%0D"), "\n", "%0A");
    for (const Json& each : member.is_array() ? member : Json::array({member})) {
      parts.push_back(concat("Content-Disposition: form-data; name=\"", quoted, "\"\r\n",
                             each.is_structured() ? "Content-Type: application/json\r\n" : "", "\r\n",
                             plain_text(each)));
    }
  }
  // The boundary must not occur in any part. A hash of them all rarely does, whatever a script sends.
  const std::string all = join(parts, "");
  std::string boundary = concat("toolcell-", std::hash<std::string>()(all));
  while (all.find(boundary) != std::string::npos) boundary = concat("toolcell-", std::hash<std::string>()(boundary));
  for (const std::string& part : parts) request.body += concat("--", boundary, "\r\n", part, "\r\n");
  request.body += concat("--", boundary, "--\r\n");
  request.headers.emplace_back("Content-Type", "multipart/form-data; boundary=" + boundary);
}

void add_header_unless_given(http::Request& request, const char* name, const std::string& value) {
  if (!value.empty() && !http::find_header(request.headers, name)) request.headers.emplace_back(name, value);
}

void set_body(const RequestBody& body, const Json& value, http::Request& request) {
  using enum RequestBody::Kind;
  if ((body.kind == form || body.kind == multipart) && !value.is_object())
    refuse_argument(body_argument, "must be an object");
  for (const std::string& name : body.file_fields) {
    if (!field(value, name).is_null()) refuse_argument(concat("body.", name), "is a file, which cannot be sent");
  }
  // An entry's own Content-Type is meant for JSON.
  if (body.kind != json)
    std::erase_if(request.headers, [](const auto& header) { return lower_case(header.first) == "content-type"; });
  if (body.kind == json) request.body = JsonText(value).release();
  if (body.kind == text) request.body = plain_text(value);
  if (body.kind == form) request.body = form_body(body, value);
  if (body.kind == multipart) set_multipart_body(value, request);
  add_header_unless_given(request, "Content-Type", body.media_type);
}

}  // namespace

http::Request build_request(const Operation& operation, const Json& arguments, const http::Headers& headers) {
  http::Request request{operation.method, url_of(operation, arguments), headers};
  request.repeatable = operation.only_reads();
  for (const Parameter& parameter : operation.parameters) {
    const Json& value = field(arguments, parameter.argument);
    if (parameter.location == Parameter::Location::header && !value.is_null())
      request.headers.emplace_back(parameter.name, header_value(parameter, value));
  }
  if (operation.body.kind != RequestBody::Kind::none && arguments.contains(body_argument))
    set_body(operation.body, arguments[body_argument], request);
  add_header_unless_given(request, "Accept", operation.accept);
  add_header_unless_given(request, "User-Agent", "toolcell/" TOOLCELL_VERSION);
  return request;
}

std::optional<http::Request> redirected(http::Request request, const http::Response& response, bool same_origin) {
  const int status = response.status;
  if (response.redirect_url.empty() || !is_in(" 301 302 303 307 308 ", std::to_string(status))) return std::nullopt;
  const auto drop_headers = [&](const auto& unwanted) {
    std::erase_if(request.headers, [&](const auto& header) { return unwanted(lower_case(header.first)); });
  };
  if (status == 303 && request.method != "HEAD") {
    request.method = "GET";
    request.body.clear();
    drop_headers([](const std::string& name) { return name == "content-type"; });
  }
  // Only 307 and 308 say that the request did not run and may be sent again as it is.
  if (!is_read_only_method(request.method) && (!same_origin || status < 307)) return std::nullopt;
  if (!same_origin) drop_headers([](const std::string& name) { return name != "accept" && name != "user-agent"; });
  request.url = response.redirect_url;
  return request;
}

}  // namespace toolcell::openapi
