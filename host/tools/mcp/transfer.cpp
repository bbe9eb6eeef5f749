#include "mcp/transfer.hpp"

#include <cstdlib>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::mcp {

namespace asio = boost::asio;

/// A descriptor of libcurl's, which is only watched here.
struct HttpClient::Socket {
  Socket(const asio::any_io_executor& executor, curl_socket_t fd) : descriptor(executor, fd) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { descriptor.release(); }

  asio::posix::stream_descriptor descriptor;
  // Sets of CURL_POLL_IN and CURL_POLL_OUT.
  int wanted = 0;
  int awaited = 0;
};

struct HttpClient::Timer : asio::steady_timer {
  using asio::steady_timer::basic_waitable_timer;
};

HttpClient::HttpClient(asio::any_io_executor executor)
    : executor_(std::move(executor)), timer_(std::make_shared<Timer>(executor_)), multi_(curl_.multi_init()) {
  const curl_socket_callback on_socket = [](CURL*, curl_socket_t fd, int wanted, void* self, void*) {
    static_cast<HttpClient*>(self)->watch(fd, wanted);
    return 0;
  };
  const curl_multi_timer_callback on_timer = [](CURLM*, long milliseconds, void* self) {
    static_cast<HttpClient*>(self)->wake_after(milliseconds);
    return 0;
  };
  curl_.set_multi_option(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_.set_multi_option(multi_, CURLMOPT_SOCKETDATA, this);
  curl_.set_multi_option(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_.set_multi_option(multi_, CURLMOPT_TIMERDATA, this);
}

HttpClient::~HttpClient() { curl_.multi_cleanup(multi_); }

void HttpClient::watch(curl_socket_t fd, int wanted) {
  if (wanted == CURL_POLL_REMOVE) {
    sockets_.erase(fd);
    return;
  }
  std::shared_ptr<Socket>& socket = sockets_[fd];
  if (!socket) socket = std::make_shared<Socket>(executor_, fd);
  socket->wanted = wanted;
  for (const int event : {CURL_POLL_IN, CURL_POLL_OUT}) await(socket, event);
}

void HttpClient::await(const std::shared_ptr<Socket>& socket, int event) {
  if ((socket->wanted & ~socket->awaited & event) == 0) return;
  socket->awaited |= event;
  using Descriptor = asio::posix::stream_descriptor;
  // The socket is held weakly throughout: it must be gone from the reactor before libcurl closes it.
  socket->descriptor.async_wait(event == CURL_POLL_IN ? Descriptor::wait_read : Descriptor::wait_write,
                                [this, weak = std::weak_ptr(socket), fd = socket->descriptor.native_handle(),
                                 event](const boost::system::error_code&) {
                                  if (weak.expired()) return;
                                  act(fd, event == CURL_POLL_IN ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
                                  if (const auto still_open = weak.lock()) {
                                    still_open->awaited &= ~event;
                                    await(still_open, event);
                                  }
                                });
}

void HttpClient::wake_after(long milliseconds) {
  timer_->expires_after(std::chrono::milliseconds(milliseconds));
  if (milliseconds < 0) return;
  timer_->async_wait([this, weak = std::weak_ptr(timer_)](const boost::system::error_code& cancelled) {
    if (!cancelled && !weak.expired()) act(CURL_SOCKET_TIMEOUT, 0);
  });
}

void HttpClient::act(curl_socket_t fd, int event) {
  int count = 0;
  curl_.socket_action(multi_, fd, event, &count);
  while (const CURLMsg* ended = curl_.read_info(multi_, &count)) {
    void* transfer = nullptr;
    curl_.get_info(ended->easy_handle, CURLINFO_PRIVATE, &transfer);
    static_cast<Transfer*>(transfer)->finish(ended->data.result);
  }
}

Transfer::Transfer(HttpClient& client, HttpRequest request) : client_(client), request_(std::move(request)) {
  const auto add_header = [&](const std::string& line) {
    header_list_.reset(curl_.list_append(header_list_.release(), line.c_str()));
  };
  // To libcurl, a name with a colon and no value removes a header, and one with a semicolon sends it empty.
  for (const auto& [name, value] : request_.headers) add_header(value.empty() ? name + ';' : concat(name, ": ", value));
  add_header("Expect:");
  curl_.set_option(easy_, CURLOPT_HTTPHEADER, header_list_.get());
  curl_.set_option(easy_, CURLOPT_URL, request_.url.c_str());
  curl_.set_option(easy_, CURLOPT_CUSTOMREQUEST, request_.method);
  curl_.set_option(easy_, CURLOPT_USERAGENT, "toolcell/" TOOLCELL_VERSION);
  curl_.set_option(easy_, CURLOPT_NOSIGNAL, 1L);
  curl_.set_option(easy_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_.set_option(easy_, CURLOPT_ERRORBUFFER, error_buffer_.data());
  curl_.set_option(easy_, CURLOPT_PRIVATE, this);
  if (const char* authorities = std::getenv("SSL_CERT_FILE")) curl_.set_option(easy_, CURLOPT_CAINFO, authorities);
  if (!request_.body.empty()) {
    curl_.set_option(easy_, CURLOPT_POST, 1L);
    curl_.set_option(easy_, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
  }
  set_callbacks();
  if (curl_.add_handle(client_.multi_, easy_) != CURLM_OK) finish(CURLE_FAILED_INIT);
}

Transfer::~Transfer() {
  curl_.remove_handle(client_.multi_, easy_);
  curl_.easy_cleanup(easy_);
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
    auto& self = *static_cast<Transfer*>(data);
    self.received_.append(bytes, count);
    self.changed_.notify();
    return count;
  };
  curl_.set_option(easy_, CURLOPT_READFUNCTION, give_body);
  curl_.set_option(easy_, CURLOPT_SEEKFUNCTION, rewind_body);
  curl_.set_option(easy_, CURLOPT_HEADERFUNCTION, on_header);
  curl_.set_option(easy_, CURLOPT_WRITEFUNCTION, on_body);
  for (const CURLoption data : {CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_HEADERDATA, CURLOPT_WRITEDATA})
    curl_.set_option(easy_, data, this);
}

void Transfer::take_header(std::string_view line) {
  const auto colon = line.find(':');
  if (colon == std::string_view::npos) return;
  std::string value(line.substr(colon + 1));
  value.erase(std::min(value.find_first_of("\r\n"), value.size()));
  value.erase(value.find_last_not_of(" \t") + 1).erase(0, value.find_first_not_of(" \t"));
  headers_[lower_case(std::string(line.substr(0, colon)))] = std::move(value);
}

void Transfer::finish(CURLcode code) {
  if (code == CURLE_SEND_FAIL_REWIND) {
    error_ = "the connection was closed";
  } else if (code != CURLE_OK) {
    error_ = error_buffer_.front() == '\0' ? curl_.describe(code) : error_buffer_.data();
  }
  finished_ = true;
  changed_.notify();
}

Awaitable<std::optional<std::string>> Transfer::read(std::stop_token stop) {
  co_await changed_.wait([this] { return finished_ || !received_.empty(); }, never, stop);
  if (received_.empty()) co_return std::nullopt;
  co_return std::exchange(received_, {});
}

int Transfer::status() const {
  long status = 0;
  curl_.get_info(easy_, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string Transfer::header(const std::string& name) const {
  const auto found = headers_.find(name);
  return found == headers_.end() ? std::string() : found->second;
}

std::string Transfer::redirection() const {
  const char* url = nullptr;
  curl_.get_info(easy_, CURLINFO_REDIRECT_URL, &url);
  return url == nullptr ? "" : url;
}

}  // namespace toolcell::mcp
