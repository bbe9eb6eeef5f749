#pragma once

// HTTP requests on an Asio executor, by libcurl.

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>

#include <boost/asio/any_io_executor.hpp>

#include "async/condition.hpp"
#include "http_client/libcurl.hpp"
#include "http_client/message.hpp"

namespace toolcell::http {

/// Drives transfers, and keeps their connections for later ones. It must outlive its transfers, and is used on one
/// strand. Certificates are verified, and redirects are never followed: the caller decides where its headers may go.
class Client {
 public:
  /// Throws Error if libcurl cannot be loaded.
  explicit Client(boost::asio::any_io_executor executor);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  /// Gives the whole response, whatever its status. Throws Error, and can be cancelled as Condition::wait can. To read
  /// a response as it arrives, use a Transfer.
  Awaitable<Response> fetch(Request request, Time deadline, std::stop_token stop);

 private:
  friend class Transfer;
  struct Socket;
  struct Timer;

  void watch(curl_socket_t fd, int wanted);
  void wait_for(const std::shared_ptr<Socket>& socket, int event);
  void wake_after(long milliseconds);
  void report_event(curl_socket_t fd, int event);

  const Libcurl& curl_ = Libcurl::get();
  boost::asio::any_io_executor executor_;
  std::map<curl_socket_t, std::shared_ptr<Socket>> sockets_;
  std::shared_ptr<Timer> timer_;
  CURLM* multi_;
};

/// Throws Error unless the URL is one of HTTP or HTTPS, and each header is valid and would stay one line.
void check_request(const std::string& url, const Headers& headers);

/// How long `Retry-After` says to wait, in either of its forms.
std::optional<std::chrono::seconds> retry_after(const Headers& headers);

}  // namespace toolcell::http
