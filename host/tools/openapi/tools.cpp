// The I/O: reading the document's file, and sending requests.

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

#include <toolcell/error_codes.hpp>
#include <toolcell/openapi.hpp>
#include <toolcell/trusted_files.hpp>

#include "async/blocking.hpp"
#include "async/event_thread.hpp"
#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "http_client/client.hpp"
#include "http_client/secrets.hpp"
#include "http_client/url.hpp"
#include "openapi/operations.hpp"
#include "openapi/request.hpp"
#include "openapi/response.hpp"

namespace toolcell::openapi {
namespace {

constexpr int max_redirects = 10;
constexpr std::size_t max_quoted_response_bytes = 500;

const char* code_for(http::Error::Kind kind) {
  if (kind == http::Error::Kind::too_large) return call_error::limit;
  return kind == http::Error::Kind::timeout ? openapi_error::timeout : openapi_error::unavailable;
}

/// Sends one API's requests, and keeps its connections on a thread that starts with the first call. Any thread may use
/// it. Calls block, so that large responses are parsed on their callers' threads.
class ApiClient {
 public:
  explicit ApiClient(const OpenApi& api)
      : headers_(api.headers), get_headers_(api.get_headers), timeout_(api.call_timeout) {
    for (const std::string& secret : api.secrets) secrets_.add_secret(secret);
    for (const std::string& password : api.passwords) secrets_.add_credential(password);
    secrets_.add_from_url(api.base_url);
  }
  ApiClient(const ApiClient&) = delete;
  ApiClient& operator=(const ApiClient&) = delete;

  ~ApiClient() {
    if (thread_) boost::asio::post(thread_->get_executor(), [this] { client_.reset(); });
  }

  Json call(const Operation& operation, const Json& arguments, const CallContext& context) {
    http::Headers headers;
    http::Secrets secrets = secrets_;
    for (const auto& [name, value] : get_headers_ ? get_headers_(context) : headers_) {
      headers.emplace_back(name, value);
      secrets.add_from_header(name, value);
    }
    http::Response response;
    try {
      http::Request request = build_request(operation, arguments, headers);
      request.reserve_body = context.reserve_result;
      response = send(std::move(request), context.stop);
    } catch (const http::Error& error) {
      throw ToolError(concat(operation.method, ' ', operation.path, " failed: ", secrets.redact_error(error.what())),
                      code_for(error.kind()));
    }
    context.reserve_result(bytes_to_parse(response));
    const int status = response.status;
    const bool succeeded = response.is_success();
    Json value = value_of(std::move(response));
    secrets.redact(value);
    if (succeeded) return value;

    const Json& data = value["data"];
    const std::string said = secrets.redact_error(plain_text(data));
    throw ToolError(concat(operation.method, ' ', operation.path, " failed with status ", status,
                           data.is_null() ? "" : ": " + abridged(said, max_quoted_response_bytes)),
                    openapi_error::http_error, status)
        .with_details(value);
  }

 private:
  http::Response send(http::Request request, const std::stop_token& stop) {
    std::call_once(started_, [this] { thread_ = std::make_unique<EventThread>(print_diagnostic); });
    return boost::asio::co_spawn(thread_->get_executor(), exchange(std::move(request), stop), Blocking{});
  }

  Awaitable<http::Response> exchange(http::Request request, std::stop_token stop) {
    if (!client_) client_ = std::make_unique<http::Client>(thread_->get_executor());
    const Time deadline = Clock::now() + timeout_;
    for (int redirects = 0;; ++redirects) {
      http::Response response = co_await client_->fetch(request, deadline, stop);
      if (response.redirect_url.empty() || redirects == max_redirects) co_return response;
      const bool same_origin = http::same_origin(request.url, response.redirect_url);
      std::optional<http::Request> next = redirected(std::move(request), response, same_origin);
      if (!next) co_return response;
      request = std::move(*next);
    }
  }

  std::map<std::string, std::string> headers_;
  decltype(OpenApi::get_headers) get_headers_;
  std::chrono::milliseconds timeout_;
  /// Without those of the headers.
  http::Secrets secrets_;
  /// Used only on the thread.
  std::unique_ptr<http::Client> client_;
  std::once_flag started_;
  /// Last, so that it has ended before the rest goes.
  std::unique_ptr<EventThread> thread_;
};

}  // namespace
}  // namespace toolcell::openapi

namespace toolcell {

OpenApiTools openapi_tools(const OpenApi& api) {
  const std::string place = concat(api.spec.native(), ": ");
  trust_file(api.spec);
  openapi::OperationList list;
  try {
    if (!api.base_url.empty()) http::check_request(api.base_url, {api.headers.begin(), api.headers.end()});
    list = openapi::read_operations(read_file(api.spec, max_openapi_bytes), api);
  } catch (const http::Error& error) {
    throw std::invalid_argument(concat("the API `", api.name, "`: ", error.what()));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(place + error.what());
  }

  OpenApiTools offered;
  for (const std::string& warning : list.warnings) offered.warnings.push_back(place + warning);
  const auto client = std::make_shared<openapi::ApiClient>(api);
  offered.tools.reserve(list.entries.size());
  for (openapi::OperationList::Entry& entry : list.entries) {
    FunctionHandler handler = [client, operation = std::make_shared<openapi::Operation>(std::move(entry.operation))](
                                  const Json& arguments, const CallContext& context) {
      return client->call(*operation, arguments, context);
    };
    offered.tools.push_back({std::move(entry.spec), std::move(handler)});
  }
  return offered;
}

}  // namespace toolcell
