#pragma once

// What it takes to turn a tool's arguments into a request, as plain data.

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::openapi {

/// How a value is written into a URL or header, as OpenAPI's `style` and `explode` say.
struct Serialization {
  enum class Style { simple, label, matrix, form, space_delimited, pipe_delimited, deep_object };

  Style style = Style::form;
  bool explode = true;
  /// The value is first written as JSON text.
  bool as_json = false;
};

struct Parameter {
  enum class Location { path, query, header };

  std::string name{};
  /// The field of the tool's arguments, which is `name` unless that is taken.
  std::string argument{};
  Location location = Location::query;
  Serialization serialization{};
};

struct RequestBody {
  enum class Kind { none, json, form, multipart, text };

  Kind kind = Kind::none;
  std::string media_type{};
  /// For the fields of a form that have an `encoding` of their own.
  std::map<std::string, Serialization> fields{};
  /// The optional fields of a multipart form that take files.
  std::vector<std::string> file_fields{};
};

inline bool is_read_only_method(std::string_view method) { return method == "GET" || method == "HEAD"; }

struct Operation {
  /// In capitals.
  std::string method{};
  /// Without a slash at its end. It may have a query.
  std::string base_url{};
  /// Starts with a slash, and has `{name}` for each path parameter. It may have a query.
  std::string path{};
  std::vector<Parameter> parameters{};
  RequestBody body{};
  /// The `Accept` header, or empty.
  std::string accept{};
  /// The names in the query that carry credentials, which a script must not set.
  std::shared_ptr<const std::set<std::string>> reserved_query_names{};

  bool only_reads() const { return is_read_only_method(method); }
};

inline constexpr const char* body_argument = "body";

/// `type` is in lower case and has no parameters.
inline bool is_json_type(std::string_view type) { return type.ends_with("/json") || type.ends_with("+json"); }

}  // namespace toolcell::openapi
