#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "http_client/client.hpp"

namespace toolcell::http {

Error response_too_large(std::size_t max_bytes);

/// One request, whose response is read as it arrives. Destroying the transfer closes its stream.
class Transfer {
 public:
  /// Throws Error as check_request does.
  Transfer(Client& client, Request request);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// The next part of the body, or nothing once the body has ended or broken off. Throws Error at the deadline, or
  /// what Request::reserve_body has thrown. Can be cancelled as Condition::wait can.
  Awaitable<std::optional<std::string>> read(Time deadline, std::stop_token stop);

  /// The response without its body, once read() has returned. The status is 0 if no response came, and `redirect_url`
  /// is known only at the end of the body.
  Response head() const;
  /// Why the response did not come or broke off.
  const std::optional<Error>& error() const { return error_; }

 private:
  friend class Client;

  void set_method();
  void set_headers();
  void set_callbacks();
  void take_header(std::string_view line);
  /// Returns false if there is no room for it.
  bool take_body(std::string_view bytes);
  void finish(CURLcode code);

  const Libcurl& curl_ = Libcurl::get();
  Client& client_;
  Request request_;
  std::size_t sent_ = 0;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> header_list_{nullptr, curl_.list_free};
  std::array<char, CURL_ERROR_SIZE> error_buffer_{};
  Headers headers_;
  /// The part of the body that has not been read, and the size of the whole body so far.
  std::string received_;
  std::size_t body_bytes_ = 0;
  std::exception_ptr refusal_;
  bool finished_ = false;
  std::optional<Error> error_;
  Condition changed_;
  CURL* easy_ = nullptr;
};

}  // namespace toolcell::http
