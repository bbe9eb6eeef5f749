#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell::http {

/// Whether `text` is one plain word or number, such as `postgres`, which data may well contain by chance.
bool is_ordinary_word(std::string_view text);

/// The credentials that a service has been given. Where the service repeats one, it is replaced by `[redacted]`.
class Secrets {
 public:
  /// Redacts `secret` wherever it appears.
  void add_secret(std::string secret);
  /// The same, unless it is an ordinary word. In results, such a word is redacted only where it reads as a credential:
  /// as the password of a URL, or after a name such as `password`.
  void add_credential(std::string credential);
  /// Adds a token that expires, such as an OAuth access token. Only the latest `max_tokens` are remembered.
  void add_token(const std::string& token);

  // These find the credentials in what a service is configured with, mostly by their names.

  void add_from_url(std::string_view text);
  void add_from_header(const std::string& name, const std::string& value);
  void add_from_variable(const std::string& name, const std::string& value);
  void add_from_command(const std::vector<std::string>& command);

  /// False if redact() would find nothing in the value that this JSON text stands for.
  bool may_be_in(std::string_view json) const;
  /// Redacts every string and key of `value`.
  void redact(Json& value) const;
  /// The same, except for the names of tools and their parameters, which calls must spell as the service does.
  void redact_declarations(Json& value) const;
  /// Also redacts ordinary words, and the values of all other headers. In a result those may be honest data, such as
  /// the name of a region.
  std::string redact_error(std::string text) const;

  static constexpr std::size_t max_tokens = 256;

 private:
  /// Where a secret is redacted in results. In errors, all are.
  enum class InResults { everywhere, as_credential, nowhere };

  struct Secret {
    std::string text;
    InResults in_results;
  };

  void add(std::string text, InResults in_results);
  void add_from_setting(std::string_view word);
  void redact_result(std::string& text) const;
  bool is_credential_member(const std::string& name, const Json& value) const;

  /// Longest first, since one secret may be part of another.
  std::vector<Secret> secrets_;
  /// Oldest first.
  std::deque<std::string> tokens_;
};

}  // namespace toolcell::http
