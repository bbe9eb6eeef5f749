#pragma once

#include <string>
#include <string_view>

#include <toolcell/json.hpp>

namespace toolcell::mcp::oauth {

/// The SHA-256 digest in Base64 for URLs, as PKCE needs it.
std::string sha256_base64url(std::string_view text);

/// A JWT with these claims, signed by ES256 or RS256 to suit the key. It loads the system's libcrypto.so.3. Throws
/// oauth::Error or http::Error.
std::string signed_jwt(const Json& claims, const std::string& private_key_pem);

}  // namespace toolcell::mcp::oauth
