#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace toolcell::http {

/// An absolute URL of HTTP or HTTPS. libcurl parses it, so a check of its origin cannot disagree with where a request
/// to it goes.
struct Url {
  /// `scheme://host:port` in lower case, without a default port.
  std::string origin{};
  std::string host{};
  /// Starts with a slash.
  std::string path{};
  std::string query{};

  /// Gives nothing for any other text. A relative `text` starts from `base`. Throws Error if libcurl cannot be loaded.
  static std::optional<Url> parse(const std::string& text, const std::string& base = "");

  /// Without the user, password and fragment that the text may have had.
  std::string text() const { return origin + path + (query.empty() ? "" : '?' + query); }
  bool is_loopback() const;
};

/// False also if either is not a URL.
bool same_origin(const std::string& one, const std::string& other);

/// Escapes all but letters, digits and `-._~`, so that `text` stays one value in any part of a URL.
std::string percent_encoded(std::string_view text);

using FormFields = std::vector<std::pair<std::string, std::string>>;

/// As a query, or a body of the type `application/x-www-form-urlencoded`.
std::string encode_form(const FormFields& fields);
FormFields decode_form(std::string_view text);
/// The fields of the query of a whole URL or a request's target. A text without a `?` is taken for a query.
FormFields query_fields(std::string_view url);

}  // namespace toolcell::http
