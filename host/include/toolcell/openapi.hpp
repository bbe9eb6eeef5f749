#pragma once

// toolcell::openapi: the operations of an OpenAPI 3.0 or 3.1 document, as tools.

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <toolcell/tool.hpp>

namespace toolcell {

/// The codes with which an operation's call fails, beside those of call_error.
namespace openapi_error {
/// The status is not 2xx. It is the ToolError::number, and a script's error has `status`, `headers` and `data`.
inline constexpr const char* http_error = "http_error";
/// No whole response came. The request may or may not have had its effect.
inline constexpr const char* unavailable = "http_unavailable";
inline constexpr const char* timeout = "http_timeout";
}  // namespace openapi_error

/// A larger document is refused before it is parsed, as is YAML whose aliases expand to more.
inline constexpr std::size_t max_openapi_bytes = std::size_t{64} << 20;

struct OpenApi {
  /// Picks among the operations. `name` is the `operationId`.
  using Filter = std::function<bool(const ToolSpec& spec)>;

  /// The namespace of its tools.
  std::string name{};
  /// The document, in JSON or YAML.
  std::filesystem::path spec{};
  /// Where requests go, in place of the document's servers. A query in it is added to every request.
  std::string base_url{};
  /// Sent with every request to `base_url`, which must then be given.
  std::map<std::string, std::string> headers{};
  /// What the API is for. If this is empty, the document's title says so.
  std::string description{};
  /// The operations that are offered. Without a filter, all are.
  Filter allowed_tools{};
  /// The operations whose calls someone must agree to. Without a filter, all but those of GET and HEAD.
  Filter require_approval{};
  Callers callers{};
  bool defer_loading = false;
  /// A mismatch is only noted by default, since real APIs drift from their documents.
  ResultCheck result_check = ResultCheck::note;
  /// For a whole call, with its redirects.
  std::chrono::milliseconds call_timeout = std::chrono::seconds(60);
  /// As in McpServer.
  std::vector<std::string> secrets{};
  std::vector<std::string> passwords{};
  /// The operation names that the filters mention. There is a warning for each that the document lacks.
  std::vector<std::string> expected_tools{};
  /// Gives the headers of one call in place of `headers`, so that each user can have a credential. `headers` must still
  /// have their names, which scripts then cannot set. It runs on the call's thread, and fails the call by throwing.
  std::function<std::map<std::string, std::string>(const CallContext& call)> get_headers{};
};

struct OpenApiEntry {
  /// Empty if the entry is disabled, or needs a variable that is not set.
  std::optional<OpenApi> api{};
  std::vector<std::string> warnings{};
};

/// Reads a tools file's entry of the type `openapi`, whose `spec` starts from `folder`. Throws std::invalid_argument,
/// naming the field, if it is malformed.
OpenApiEntry read_openapi_entry(Json entry, const std::filesystem::path& folder = ".");

struct OpenApiTools {
  /// For Host::add, or for SharedTools. Copies share the document's schemas and the connections.
  std::vector<Tool> tools{};
  /// About operations that are left out, and references that are not followed.
  std::vector<std::string> warnings{};
};

/// Reads the document, which it gives to trust_file, and sends no request. Throws std::system_error or
/// std::invalid_argument, both naming the file, if it cannot be read or none of its operations can be offered.
OpenApiTools openapi_tools(const OpenApi& api);

}  // namespace toolcell
