#pragma once

// HTTP requests on an Asio executor, by libcurl.

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <boost/asio/any_io_executor.hpp>

#include "async/condition.hpp"
#include "mcp/libcurl.hpp"
#include "mcp_wire/headers.hpp"

namespace toolcell::mcp {

/// Drives transfers, and keeps their connections for later ones. It must outlive them.
class HttpClient {
 public:
  explicit HttpClient(boost::asio::any_io_executor executor);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

 private:
  friend class Transfer;
  struct Socket;
  struct Timer;

  void watch(curl_socket_t fd, int wanted);
  void await(const std::shared_ptr<Socket>& socket, int event);
  void wake_after(long milliseconds);
  void act(curl_socket_t fd, int event);

  const Libcurl& curl_ = Libcurl::get();
  boost::asio::any_io_executor executor_;
  std::map<curl_socket_t, std::shared_ptr<Socket>> sockets_;
  std::shared_ptr<Timer> timer_;
  CURLM* multi_;
};

struct HttpRequest {
  const char* method = "POST";
  std::string url{};
  Headers headers{};
  std::string body{};
  /// Lets libcurl send it again if a connection that it had kept turns out to be closed.
  bool repeatable = true;
};

/// One request and its response. Destroying it closes the stream.
class Transfer {
 public:
  Transfer(HttpClient& client, HttpRequest request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// The next part of the body, or nothing at its end. Can be cancelled as Condition::wait can.
  Awaitable<std::optional<std::string>> read(std::stop_token stop);

  // These are known once read() has returned.

  /// 0 if no response came.
  int status() const;
  /// Takes the name in lower case, and gives nothing for a header that did not come.
  std::string header(const std::string& name) const;
  /// Where a redirection leads, as a whole URL.
  std::string redirection() const;
  /// Why the response did not come or broke off, or empty.
  const std::string& error() const { return error_; }

 private:
  friend class HttpClient;

  void set_callbacks();
  void take_header(std::string_view line);
  void finish(CURLcode code);

  const Libcurl& curl_ = Libcurl::get();
  HttpClient& client_;
  HttpRequest request_;
  std::size_t sent_ = 0;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> header_list_{nullptr, curl_.list_free};
  std::array<char, CURL_ERROR_SIZE> error_buffer_{};
  std::map<std::string, std::string> headers_;
  std::string received_;
  bool finished_ = false;
  std::string error_;
  Condition changed_;
  CURL* easy_ = curl_.easy_init();
};

}  // namespace toolcell::mcp
