#include "openapi/operations.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "catalog/text.hpp"
#include "http_client/url.hpp"
#include "mcp/config/tool_rules.hpp"
#include "openapi/operation_reader.hpp"

namespace toolcell::openapi {
namespace {

constexpr std::size_t max_operations = 20'000;
/// Operations can repeat what they refer to, so a small document could otherwise take any amount of memory.
constexpr std::size_t max_declaration_bytes = 2 * max_openapi_bytes;
constexpr std::size_t max_warnings = 50;
constexpr std::size_t max_about_bytes = 1000;

constexpr std::string_view methods = " get put post delete options head patch trace ";
constexpr std::string_view how_calls_end =
    "Each call resolves to `{status, headers, data}`. If the status is not 2xx it throws an `Error` with those three.";

bool is_absolute_url(std::string_view url) {
  const std::string scheme = lower_case(std::string(url.substr(0, url.find("://"))));
  const std::size_t host = scheme.size() + std::string_view("://").size();
  return (scheme == "http" || scheme == "https") && host < url.size() && url[host] != '/' && url[host] != '?' &&
         url.find_first_of("{}# \t\r\n") == std::string_view::npos;
}

std::string without_last_slash(std::string url) {
  const std::size_t end = std::min(url.find('?'), url.size());
  if (end > 0 && url[end - 1] == '/') url.erase(end - 1, 1);
  return url;
}

/// The URL of the first server, with the defaults of its variables.
std::string url_of_first(const Json& servers) {
  const Json& server = elements_of(servers).front();
  std::string url(text_field(server, "url"));
  for (const auto& [name, variable] : members_of(field(server, "variables"))) {
    const Json& value = field(variable, "default");
    if (url.size() < max_about_bytes)
      url = catalog::replaced(url, concat('{', name, '}'), value.is_string() ? value.get<std::string>() : value.dump());
  }
  return url;
}

/// "GET /pets/{id}" becomes "get_pets_id".
std::string name_from_route(std::string_view route) {
  std::string name;
  for (const char c : route) {
    if (is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80)
      name += c;
    else if (!name.ends_with('_'))
      name += '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

/// The summary comes first, since search treats the first line as the title.
std::string description_of(const Json& source, std::string_view route) {
  std::vector<std::string_view> parts{trimmed(text_field(source, "summary")),
                                      trimmed(text_field(source, "description"))};
  if (parts[1] == parts[0]) parts.pop_back();
  std::erase(parts, "");
  if (field(source, "deprecated") == true) parts.emplace_back("Deprecated.");
  parts.push_back(route);
  return join(parts, "\n\n");
}

class ApiReader {
 public:
  ApiReader(const std::string& text, const OpenApi& api) : api_(&api), document_(text) {
    const Json& info = field(document_.root(), "info");
    const std::string_view about = api.description.empty() ? text_field(info, "title") : api.description;
    about_ = concat(abridged(trimmed(about), max_about_bytes), '\n', how_calls_end);
    reserve_credentials();
  }

  OperationList read() && {
    for (const auto& [path, item] : members_of(document_.root()["paths"])) {
      if (!path.starts_with("x-")) read_path(path, item);
    }
    schemas_.finish();
    std::vector<std::string>& warnings = list_.warnings;
    if (list_.entries.empty() && !warnings.empty())
      throw std::invalid_argument("no operation can be offered; " + warnings.front());
    if (list_.entries.empty()) warnings.emplace_back("it has no operation that the entry's filters allow");
    // These come first, so that they are never cut.
    const std::vector<std::string> missing = mcp::config::missing_tools("the document", api_->expected_tools, names_);
    warnings.insert(warnings.begin(), missing.begin(), missing.end());
    if (const std::size_t count = warnings.size(); count > max_warnings) {
      warnings.resize(max_warnings);
      warnings.push_back(concat("there are ", count - max_warnings, " more warnings"));
    }
    return std::move(list_);
  }

 private:
  /// A script sets nothing that carries a credential, chooses the host or frames the message.
  void reserve_credentials() {
    for (const auto& [name, value] : api_->headers) reserved_headers_.insert(lower_case(name));
    if (api_->base_url.find('?') != std::string::npos) {
      for (const auto& [name, value] : http::query_fields(api_->base_url)) reserved_query_names_->insert(name);
    }
    for (const auto& [name, reference] : members_of(field(field(document_.root(), "components"), "securitySchemes"))) {
      const std::string key(text_field(reference, "name"));
      if (field(reference, "in") == "header") reserved_headers_.insert(lower_case(key));
      if (field(reference, "in") == "query") reserved_query_names_->insert(key);
    }
  }

  void read_path(const std::string& path, const Json& reference) {
    try {
      const Json& item = document_.resolved(reference);
      if (!item.is_object() && !item.is_null()) throw Unusable("it must be an object");
      for (const auto& [method, source] : members_of(item)) {
        if (is_in(methods, method)) read_operation(method, path, item, source);
      }
    } catch (const Unusable& reason) {
      list_.warnings.push_back(concat("the path ", abridged(path, 200), " is left out: ", reason.what()));
    }
  }

  void read_operation(const std::string& method, const std::string& path, const Json& item, const Json& source) {
    if (++operations_seen_ > max_operations)
      throw std::invalid_argument(concat("it has more than ", max_operations, " operations"));
    // Some generators add a fragment to tell two operations on one path apart.
    Operation operation{.path = path.substr(0, path.find('#')), .reserved_query_names = reserved_query_names_};
    for (const char letter : method) operation.method += static_cast<char>(letter - 'a' + 'A');
    const std::string route = concat(operation.method, ' ', path);
    ToolSpec spec = spec_of(source, name_for(source, concat(method, ' ', path)), route, operation.only_reads());
    if (api_->allowed_tools && !api_->allowed_tools(spec)) return;
    try {
      if (!source.is_object()) throw Unusable("it must be an object");
      if (!path.starts_with('/')) throw Unusable("its path must start with a slash");
      operation.base_url = without_last_slash(base_url_for(item, source));
      OperationReader reader(document_, schemas_, reserved_headers_, operation);
      spec.parameters = reader.read_arguments(item, source);
      spec.output_schema = reader.read_result(source);
    } catch (const Unusable& reason) {
      list_.warnings.push_back(
          concat(abridged(route, 200), " (", abridged(spec.name, 100), ") is left out: ", reason.what()));
      return;
    }
    declaration_bytes_ +=
        spec.description.size() + JsonText(spec.parameters).text().size() + JsonText(spec.output_schema).text().size();
    if (declaration_bytes_ > max_declaration_bytes)
      throw std::invalid_argument(
          concat("its references expand to more than ", max_declaration_bytes, " bytes, at ", abridged(route, 200)));
    spec.require_approval = api_->require_approval ? api_->require_approval(spec) : !operation.only_reads();
    list_.entries.push_back({std::move(spec), std::move(operation)});
  }

  /// The `operationId`. Without one, or if an earlier operation has it too, the method and path.
  std::string name_for(const Json& source, std::string_view route) {
    std::string name(text_field(source, "operationId"));
    if (name.empty() || names_.contains(name)) name = name_from_route(route);
    while (!names_.insert(name).second) name += concat('_', operations_seen_);
    return name;
  }

  ToolSpec spec_of(const Json& source, std::string name, std::string_view route, bool only_reads) const {
    return {.name = std::move(name),
            .description = description_of(source, route),
            .name_space = api_->name,
            .callers = api_->callers,
            .name_space_description = about_,
            .defer_loading = api_->defer_loading,
            // This is what the filter `read_only` tests.
            .other_fields = {{"annotations", {{"readOnlyHint", only_reads}}}},
            .declared_in = ToolFormat::mcp,
            .result_check = api_->result_check,
            .remote = true,
            .definitions = schemas_.definitions()};
  }

  std::string base_url_for(const Json& item, const Json& source) const {
    if (!api_->base_url.empty()) return api_->base_url;
    for (const Json* holder : {&source, &item, &document_.root()}) {
      if (elements_of(field(*holder, "servers")).empty()) continue;
      std::string url = url_of_first((*holder)["servers"]);
      if (is_absolute_url(url)) return url;
      throw Unusable(concat("its server is only \"", abridged(url, 200),
                            R"(", so the entry needs "base_url", with the host and that path)"));
    }
    throw Unusable(R"(the document names no server, so the entry needs "base_url")");
  }

  const OpenApi* api_;
  Document document_;
  OperationList list_;
  SchemaConverter schemas_{document_, list_.warnings};
  std::string about_;
  std::set<std::string> reserved_headers_{"accept",
                                          "accept-encoding",
                                          "authorization",
                                          "connection",
                                          "content-length",
                                          "content-type",
                                          "cookie",
                                          "expect",
                                          "host",
                                          "proxy-authorization",
                                          "te",
                                          "transfer-encoding",
                                          "upgrade"};
  std::shared_ptr<std::set<std::string>> reserved_query_names_ = std::make_shared<std::set<std::string>>();
  std::set<std::string> names_;
  std::size_t operations_seen_ = 0;
  std::size_t declaration_bytes_ = 0;
};

}  // namespace

OperationList read_operations(const std::string& text, const OpenApi& api) {
  if (api.name.empty()) throw std::invalid_argument("an API needs a name");
  if (api.base_url.empty() && (!api.headers.empty() || api.get_headers))
    throw std::invalid_argument(R"(an API with "headers" needs "base_url", so that its document cannot redirect them)");
  if (!api.base_url.empty() && !is_absolute_url(api.base_url))
    throw std::invalid_argument(R"("base_url" must be a whole URL that starts with http:// or https://)");
  return ApiReader(text, api).read();
}

}  // namespace toolcell::openapi
