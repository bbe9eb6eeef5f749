#pragma once

#include <string>
#include <string_view>

namespace toolcell::mcp::oauth {

/// What the `Bearer` challenge of a `WWW-Authenticate` header says (RFC 6750). Any member may be empty.
struct Challenge {
  /// The URL of the server's protected resource metadata (RFC 9728).
  std::string resource_metadata{};
  std::string scope{};
  std::string error{};
  std::string error_description{};

  bool asks_for_more_scope() const { return error == "insufficient_scope"; }
};

/// Takes the header's value, which may have the challenges of other schemes too.
Challenge read_challenge(std::string_view header);

}  // namespace toolcell::mcp::oauth
