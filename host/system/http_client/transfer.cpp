#include "http_client/transfer.hpp"

#include <cstdlib>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::http {

Error response_too_large(std::size_t max_bytes) {
  return {Error::Kind::too_large, concat("the response is over the limit of ", max_bytes, " bytes")};
}

Transfer::Transfer(Client& client, Request request) : client_(client), request_(std::move(request)) {
  check_request(request_.url, request_.headers);
  easy_ = curl_.easy_init();
  curl_.set_option(easy_, CURLOPT_URL, request_.url.c_str());
  curl_.set_option(easy_, CURLOPT_USERAGENT, "toolcell/" TOOLCELL_VERSION);
  curl_.set_option(easy_, CURLOPT_ACCEPT_ENCODING, "");
  curl_.set_option(easy_, CURLOPT_NOSIGNAL, 1L);
  curl_.set_option(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_.set_option(easy_, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_.set_option(easy_, CURLOPT_ERRORBUFFER, error_buffer_.data());
  curl_.set_option(easy_, CURLOPT_PRIVATE, this);
  // The curl program reads these two, but its library does not.
  for (const auto& [name, option] : {std::pair("SSL_CERT_FILE", CURLOPT_CAINFO), {"SSL_CERT_DIR", CURLOPT_CAPATH}}) {
    if (const char* path = std::getenv(name); path != nullptr && *path != '\0') curl_.set_option(easy_, option, path);
  }
  set_method();
  set_headers();
  set_callbacks();
  if (curl_.add_handle(client_.multi_, easy_) != CURLM_OK) finish(CURLE_FAILED_INIT);
}

Transfer::~Transfer() {
  curl_.remove_handle(client_.multi_, easy_);
  curl_.easy_cleanup(easy_);
}

void Transfer::set_method() {
  const std::string& method = request_.method;
  curl_.set_option(easy_, CURLOPT_CUSTOMREQUEST, method.c_str());
  if (method == "HEAD") {
    curl_.set_option(easy_, CURLOPT_NOBODY, 1L);
  } else if (!request_.body.empty() || is_in(" POST PUT PATCH ", method)) {
    curl_.set_option(easy_, CURLOPT_POST, 1L);
    curl_.set_option(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
  }
  // Without a body there is no rewind to refuse. libcurl repeats a request only if it went out on a reused connection.
  if (!request_.repeatable && request_.body.empty()) curl_.set_option(easy_, CURLOPT_FRESH_CONNECT, 1L);
}

void Transfer::set_headers() {
  const auto add = [&](const std::string& line) {
    header_list_.reset(curl_.list_append(header_list_.release(), line.c_str()));
  };
  // To libcurl, a name with a colon and no value removes a header, and one with a semicolon sends it empty.
  for (const auto& [name, value] : request_.headers) add(value.empty() ? name + ';' : concat(name, ": ", value));
  add("Expect:");
  if (!find_header(request_.headers, "Content-Type")) add("Content-Type:");
  curl_.set_option(easy_, CURLOPT_HTTPHEADER, header_list_.get());
}

void Transfer::set_callbacks() {
  const curl_read_callback give_body = [](char* buffer, std::size_t, std::size_t room, void* data) {
    auto& self = *static_cast<Transfer*>(data);
    const std::size_t count = self.request_.body.copy(buffer, room, self.sent_);
    self.sent_ += count;
    return count;
  };
  // libcurl has no option against sending a request twice, but it cannot without rewinding the body.
  const curl_seek_callback rewind_body = [](void* data, curl_off_t offset, int) {
    auto& self = *static_cast<Transfer*>(data);
    if (!self.request_.repeatable) return CURL_SEEKFUNC_FAIL;
    self.sent_ = static_cast<std::size_t>(offset);
    return CURL_SEEKFUNC_OK;
  };
  const curl_write_callback on_header = [](char* bytes, std::size_t, std::size_t count, void* data) {
    static_cast<Transfer*>(data)->take_header({bytes, count});
    return count;
  };
  const curl_write_callback on_body = [](char* bytes, std::size_t, std::size_t count, void* data) {
    return static_cast<Transfer*>(data)->take_body({bytes, count}) ? count : std::size_t{0};
  };
  curl_.set_option(easy_, CURLOPT_READFUNCTION, give_body);
  curl_.set_option(easy_, CURLOPT_SEEKFUNCTION, rewind_body);
  curl_.set_option(easy_, CURLOPT_HEADERFUNCTION, on_header);
  curl_.set_option(easy_, CURLOPT_WRITEFUNCTION, on_body);
  for (const CURLoption data : {CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA})
    curl_.set_option(easy_, data, this);
}

void Transfer::take_header(std::string_view line) {
  // A status line starts a response, so any headers before it were those of an interim one.
  if (line.starts_with("HTTP/")) {
    headers_.clear();
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    const std::string_view value = trimmed(line.substr(colon + 1));
    headers_.emplace_back(lower_case(std::string(line.substr(0, colon))), value.substr(0, value.find_first_of("\r\n")));
  }
}

bool Transfer::take_body(std::string_view bytes) try {
  // A few compressed bytes can expand to any size before the reader runs, so the limits are checked here.
  if (received_.size() + bytes.size() > request_.max_response_bytes) return false;
  body_bytes_ += bytes.size();
  if (request_.reserve_body) request_.reserve_body(body_bytes_);
  received_ += bytes;
  changed_.notify();
  return true;
} catch (...) {
  // An exception must not pass through libcurl.
  refusal_ = std::current_exception();
  std::string().swap(received_);
  changed_.notify();
  return false;
}

void Transfer::finish(CURLcode code) {
  if (code == CURLE_SEND_FAIL_REWIND) {
    error_.emplace(Error::Kind::network, "the connection was closed");
  } else if (code == CURLE_WRITE_ERROR) {
    error_ = response_too_large(request_.max_response_bytes);
  } else if (code != CURLE_OK) {
    error_.emplace(Error::Kind::network, error_buffer_.front() == '\0' ? curl_.describe(code) : error_buffer_.data());
  }
  finished_ = true;
  changed_.notify();
}

Awaitable<std::optional<std::string>> Transfer::read(Time deadline, std::stop_token stop) {
  const auto has_news = [this] { return finished_ || refusal_ || !received_.empty(); };
  const bool is_ready = co_await changed_.wait(has_news, deadline, stop);
  if (refusal_) std::rethrow_exception(refusal_);
  if (!is_ready) throw Error(Error::Kind::timeout, "the response did not come in time");
  if (received_.empty()) co_return std::nullopt;
  co_return std::exchange(received_, {});
}

Response Transfer::head() const {
  long status = 0;
  const char* redirect_url = nullptr;
  curl_.get_info(easy_, CURLINFO_RESPONSE_CODE, &status);
  curl_.get_info(easy_, CURLINFO_REDIRECT_URL, &redirect_url);
  return {static_cast<int>(status), headers_, "", redirect_url == nullptr ? "" : redirect_url};
}

}  // namespace toolcell::http
