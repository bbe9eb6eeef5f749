#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>

#include <toolcell/limits.hpp>

#include "http/headers.hpp"

namespace toolcell::http {

struct Request {
  std::string method = "GET";
  std::string url{};
  Headers headers{};
  std::string body{};
  /// Lets the client send the request again if a connection that it reused turns out to be closed. Clear it for a
  /// request that must not run twice.
  bool repeatable = true;
  /// For the decompressed body. A Transfer counts only the bytes that are waiting to be read.
  std::size_t max_response_bytes = 64 * mebibyte;
  /// Optional. Before each part of the response's body is kept, this gets the size of the body with that part. If it
  /// throws, the transfer ends, and its reader gets that exception.
  std::function<void(std::size_t bytes)> reserve_body{};
};

struct Response {
  int status = 0;
  /// With their names in lower case.
  Headers headers{};
  std::string body{};
  /// The absolute URL that a redirect leads to, or empty.
  std::string redirect_url{};

  bool is_success() const { return status >= 200 && status < 300; }
};

/// Why a request has no whole response. The text may quote the URL's host, but never a header's value.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    /// The URL or a header is not valid, so nothing was sent.
    bad_request,
    /// libcurl is missing, or the connection failed or broke.
    network,
    timeout,
    too_large,
  };

  Error(Kind kind, const std::string& text) : std::runtime_error(text), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace toolcell::http
