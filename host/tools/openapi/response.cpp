#include "openapi/response.hpp"

#include <map>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "base/utf8.hpp"
#include "openapi/operation.hpp"

namespace toolcell::openapi {
namespace {

Json data_in(const std::string& type, std::string body) {
  if (body.empty()) return type.starts_with("text/") ? Json("") : Json();
  if (is_json_type(type)) {
    try {
      return parse_json(body);
    } catch (const std::invalid_argument&) {
      // A proxy's error page may carry the API's content type.
      return repair_utf8(std::move(body));
    }
  }
  if (type.starts_with("text/")) return repair_utf8(std::move(body));
  const bool is_picture = type.starts_with("image/") && type != "image/svg+xml";
  if (!is_picture && is_valid_utf8(body) && body.find('\0') == std::string::npos) return body;
  return concat("data:", type.empty() ? "application/octet-stream" : type, ";base64,", to_base64(body));
}

}  // namespace

Json value_of(http::Response response) {
  std::map<std::string, std::string> headers;
  for (const auto& [name, value] : response.headers) {
    // A cookie is a credential that nobody has told us to redact.
    if (name == "set-cookie") continue;
    std::string& all = headers[name];
    all += concat(all.empty() ? "" : ", ", repair_utf8(value));
  }
  Json value{{"status", response.status}, {"headers", headers}, {"data", nullptr}};
  value["data"] = data_in(http::media_type(response.headers), std::move(response.body));
  return value;
}

std::size_t bytes_to_parse(const http::Response& response) {
  const bool is_json = is_json_type(http::media_type(response.headers));
  return response.body.size() + (is_json ? count_values(response.body) * bytes_per_parsed_value : 0);
}

}  // namespace toolcell::openapi
