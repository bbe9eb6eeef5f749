#include "lines/shared_apis.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <unordered_map>
#include <utility>

#include <toolcell/openapi.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"

namespace toolcell::lines {
namespace {

/// So that sessions which follow one another share an API too.
constexpr std::size_t max_idle_apis = 4;

using ApiHeaders = std::map<std::string, std::string>;

/// Any thread may use it.
class HeadersBySession {
 public:
  void set(const std::string& session_id, ApiHeaders headers) {
    const std::scoped_lock lock(mutex_);
    headers_[session_id] = std::move(headers);
  }

  void erase(const std::string& session_id) {
    const std::scoped_lock lock(mutex_);
    headers_.erase(session_id);
  }

  ApiHeaders of(const CallContext& call) const {
    const std::scoped_lock lock(mutex_);
    const auto found = headers_.find(call.session_id);
    if (found == headers_.end()) throw ToolError("the session has closed");
    return found->second;
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, ApiHeaders> headers_;
};

/// All that decides what an entry's tools are.
std::string identity_of(Json entry, const std::filesystem::path& spec) {
  if (field(entry, "headers").is_object()) {
    // A value that names a variable stays, since the variable may add to what is redacted.
    for (Json& value : entry["headers"]) {
      if (value.is_string() && text_of(value).find('{') == std::string_view::npos) value = "";
    }
  }
  std::error_code reported_when_read;
  return concat(JsonText(entry).text(), std::filesystem::file_size(spec, reported_when_read), ' ',
                std::filesystem::last_write_time(spec, reported_when_read).time_since_epoch().count());
}

}  // namespace

struct SharedApi {
  explicit SharedApi(std::string of_entry) : identity(std::move(of_entry)) {}

  /// Whoever comes meanwhile waits, and tries for itself if this fails.
  void read_once(OpenApi api) {
    const std::scoped_lock lock(reading);
    if (tools) return;
    for (auto& [name, value] : api.headers) value.clear();
    if (!api.headers.empty()) api.get_headers = [known = headers](const CallContext& call) { return known->of(call); };
    try {
      OpenApiTools offered = openapi_tools(api);
      warnings = std::move(offered.warnings);
      tools = std::make_unique<SharedTools>(std::move(offered.tools));
    } catch (const std::system_error& error) {
      throw std::invalid_argument(error.what());
    }
  }

  std::string identity;
  std::shared_ptr<HeadersBySession> headers = std::make_shared<HeadersBySession>();
  std::mutex reading;
  // These two never change once there are tools.
  std::unique_ptr<SharedTools> tools;
  std::vector<std::string> warnings;
};

SessionApi::SessionApi(std::shared_ptr<SharedApi> api, ApiHeaders headers)
    : api_(std::move(api)), headers_(std::move(headers)) {}

SessionApi::~SessionApi() { api_->headers->erase(session_id_); }

const SharedTools& SessionApi::tools() const { return *api_->tools; }

void SessionApi::attach(const std::string& session_id) {
  session_id_ = session_id;
  api_->headers->set(session_id, headers_);
}

std::shared_ptr<SessionApi> SharedApis::use(const Json& entry, std::vector<std::string>& warnings) {
  OpenApiEntry read = read_openapi_entry(entry);
  std::ranges::move(read.warnings, std::back_inserter(warnings));
  if (!read.api) return nullptr;

  std::shared_ptr<SharedApi> api = find_or_add(identity_of(entry, read.api->spec));
  take_idle().clear();
  api->read_once(*read.api);
  std::ranges::copy(api->warnings, std::back_inserter(warnings));
  return std::make_shared<SessionApi>(std::move(api), std::move(read.api->headers));
}

std::shared_ptr<SharedApi> SharedApis::find_or_add(std::string identity) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = std::ranges::find(apis_, identity, &SharedApi::identity); known != apis_.end()) {
    std::rotate(apis_.begin(), known, known + 1);
  } else {
    apis_.insert(apis_.begin(), std::make_shared<SharedApi>(std::move(identity)));
  }
  return apis_.front();
}

std::vector<std::shared_ptr<SharedApi>> SharedApis::take_idle() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<SharedApi>> taken;
  for (std::size_t idle = 0; auto& api : apis_) {
    if (api.use_count() == 1 && ++idle > max_idle_apis) taken.push_back(std::move(api));
  }
  std::erase(apis_, nullptr);
  return taken;
}

}  // namespace toolcell::lines
