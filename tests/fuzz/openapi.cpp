#include <algorithm>

#include <toolcell/catalog.hpp>

#include "base/utf8.hpp"
#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"
#include "openapi/operations.hpp"
#include "openapi/request.hpp"

namespace toolcell::fuzz {
namespace {

constexpr std::string_view api_url = "http://api.test/v1";

std::ptrdiff_t segments_of(std::string_view url) { return std::ranges::count(url.substr(0, url.find('?')), '/'); }

/// Passes `value` as every argument.
void try_request(const toolcell::openapi::OperationList::Entry& entry, const Json& value) {
  Json arguments = Json::object();
  for (const auto& property : members_of(field(entry.spec.parameters, "properties"))) arguments[property.first] = value;
  http::Request request;
  if (!accepts<ToolError>([&] { request = build_request(entry.operation, arguments, {}); })) return;
  require(request.url.starts_with(api_url) && request.url[api_url.size()] == '/', "a request stays with its API");
  require(segments_of(request.url) == segments_of(api_url) + segments_of(entry.operation.path),
          "a value stays in its segment");
  for (const auto& header : request.headers)
    require(header.second.find_first_of("\r\n") == std::string::npos, "a header is one line");
}

}  // namespace

/// The input is a document, in JSON or YAML. In JSON, its `x-values` are tried as arguments.
void openapi_documents(std::string_view input) {
  toolcell::openapi::OperationList list;
  const OpenApi api{.name = "api", .base_url = std::string(api_url)};
  if (!accepts([&] { list = toolcell::openapi::read_operations(std::string(input), api); })) return;

  const Json document = json_in(input);
  std::vector<ToolSpec> specs;
  for (const auto& entry : list.entries) {
    require(is_valid_utf8(describe_tool(entry.spec)), "any operation has a declaration");
    try_request(entry, "../a?b#c");
    for (const Json& value : elements_of(field(document, "x-values"))) try_request(entry, value);
    specs.push_back(entry.spec);
  }
  declaration_file(specs);
  ToolIndex(specs).search("list pets");
  for (const ToolFormat format : {ToolFormat::responses, ToolFormat::anthropic}) write_tool_list(specs, format);
}

}  // namespace toolcell::fuzz
