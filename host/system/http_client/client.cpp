#include "http_client/client.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "http_client/transfer.hpp"

namespace toolcell::http {

namespace asio = boost::asio;

/// A descriptor of libcurl's, which is only watched here.
struct Client::Socket {
  Socket(const asio::any_io_executor& executor, curl_socket_t fd) : descriptor(executor, fd) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { descriptor.release(); }

  asio::posix::stream_descriptor descriptor;
  // Sets of CURL_POLL_IN and CURL_POLL_OUT.
  int wanted = 0;
  int awaited = 0;
};

struct Client::Timer : asio::steady_timer {
  using asio::steady_timer::basic_waitable_timer;
};

Client::Client(asio::any_io_executor executor)
    : executor_(std::move(executor)), timer_(std::make_shared<Timer>(executor_)), multi_(curl_.multi_init()) {
  const curl_socket_callback on_socket = [](CURL*, curl_socket_t fd, int wanted, void* self, void*) {
    static_cast<Client*>(self)->watch(fd, wanted);
    return 0;
  };
  const curl_multi_timer_callback on_timer = [](CURLM*, long milliseconds, void* self) {
    static_cast<Client*>(self)->wake_after(milliseconds);
    return 0;
  };
  curl_.set_multi_option(multi_, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_.set_multi_option(multi_, CURLMOPT_SOCKETDATA, this);
  curl_.set_multi_option(multi_, CURLMOPT_TIMERFUNCTION, on_timer);
  curl_.set_multi_option(multi_, CURLMOPT_TIMERDATA, this);
}

Client::~Client() { curl_.multi_cleanup(multi_); }

void Client::watch(curl_socket_t fd, int wanted) {
  if (wanted == CURL_POLL_REMOVE) {
    sockets_.erase(fd);
    return;
  }
  std::shared_ptr<Socket>& socket = sockets_[fd];
  if (!socket) socket = std::make_shared<Socket>(executor_, fd);
  socket->wanted = wanted;
  for (const int event : {CURL_POLL_IN, CURL_POLL_OUT}) wait_for(socket, event);
}

void Client::wait_for(const std::shared_ptr<Socket>& socket, int event) {
  if ((socket->wanted & ~socket->awaited & event) == 0) return;
  socket->awaited |= event;
  using Descriptor = asio::posix::stream_descriptor;
  // The socket is held weakly throughout: it must be gone from the reactor before libcurl closes it.
  socket->descriptor.async_wait(event == CURL_POLL_IN ? Descriptor::wait_read : Descriptor::wait_write,
                                [this, weak = std::weak_ptr(socket), fd = socket->descriptor.native_handle(),
                                 event](const boost::system::error_code&) {
                                  if (weak.expired()) return;
                                  report_event(fd, event == CURL_POLL_IN ? CURL_CSELECT_IN : CURL_CSELECT_OUT);
                                  if (const auto still_open = weak.lock()) {
                                    still_open->awaited &= ~event;
                                    wait_for(still_open, event);
                                  }
                                });
}

void Client::wake_after(long milliseconds) {
  timer_->expires_after(std::chrono::milliseconds(milliseconds));
  if (milliseconds < 0) return;
  timer_->async_wait([this, weak = std::weak_ptr(timer_)](const boost::system::error_code& cancelled) {
    if (!cancelled && !weak.expired()) report_event(CURL_SOCKET_TIMEOUT, 0);
  });
}

void Client::report_event(curl_socket_t fd, int event) {
  int count = 0;
  curl_.socket_action(multi_, fd, event, &count);
  while (const CURLMsg* ended = curl_.read_info(multi_, &count)) {
    void* transfer = nullptr;
    curl_.get_info(ended->easy_handle, CURLINFO_PRIVATE, &transfer);
    static_cast<Transfer*>(transfer)->finish(ended->data.result);
  }
}

Awaitable<Response> Client::fetch(Request request, Time deadline, std::stop_token stop) {
  const std::size_t max_bytes = request.max_response_bytes;
  Transfer transfer(*this, std::move(request));
  std::string body;
  while (true) {
    const std::optional<std::string> bytes = co_await transfer.read(deadline, stop);
    if (!bytes) break;
    if (body.size() + bytes->size() > max_bytes) throw response_too_large(max_bytes);
    body += *bytes;
  }
  if (const std::optional<Error>& error = transfer.error()) throw Error(*error);
  Response response = transfer.head();
  response.body = std::move(body);
  co_return response;
}

void check_request(const std::string& url, const Headers& headers) {
  const auto has_control = [](const std::string& text) {
    return std::ranges::any_of(text, [](unsigned char each) { return each < ' ' && each != '\t'; });
  };
  const auto refuse = [](const std::string& reason) { throw Error(Error::Kind::bad_request, reason); };
  const std::string scheme = lower_case(url.substr(0, url.find("://")));
  if (has_control(url) || (scheme != "http" && scheme != "https"))
    refuse("the URL must start with http:// or https://, and be on one line");
  for (const auto& [name, value] : headers) {
    if (!is_token(name)) refuse("the name of a header is not valid");
    if (has_control(value)) refuse(concat("the header ", name, " has a line break or control character"));
  }
}

std::optional<std::chrono::seconds> retry_after(const Headers& headers) {
  const std::string text = find_header(headers, "Retry-After").value_or("");
  std::uint32_t seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec == std::errc())
    return std::chrono::seconds(seconds);
  const std::time_t date = Libcurl::get().parse_date(text.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::chrono::seconds(std::max<std::time_t>(date - std::time(nullptr), 0));
}

}  // namespace toolcell::http
