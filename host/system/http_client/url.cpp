#include "http_client/url.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <memory>
#include <ranges>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "http_client/libcurl.hpp"

namespace toolcell::http {

std::optional<Url> Url::parse(const std::string& text, const std::string& base) {
  const Libcurl& curl = Libcurl::get();
  const std::unique_ptr<CURLU, void (*)(CURLU*)> handle(curl.url_init(), curl.url_cleanup);
  const auto set = [&](const std::string& url) {
    return url.find('\0') == std::string::npos &&
           curl.url_set(handle.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  };
  const auto get = [&](CURLUPart part) {
    char* found = nullptr;
    curl.url_get(handle.get(), part, &found, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owned(found, curl.free_text);
    return std::string(found == nullptr ? "" : found);
  };
  if ((!base.empty() && !set(base)) || !set(text)) return std::nullopt;
  const std::string scheme = lower_case(get(CURLUPART_SCHEME));
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string host = lower_case(get(CURLUPART_HOST));
  const std::string port = get(CURLUPART_PORT);
  return Url{concat(scheme, "://", host, port.empty() ? "" : ":", port), host, get(CURLUPART_PATH),
             get(CURLUPART_QUERY)};
}

bool Url::is_loopback() const {
  in_addr address{};
  if (::inet_pton(AF_INET, host.c_str(), &address) == 1) return host.starts_with("127.");
  return host == "localhost" || host == "[::1]";
}

bool same_origin(const std::string& one, const std::string& other) {
  const std::optional<Url> first = Url::parse(one);
  const std::optional<Url> second = Url::parse(other);
  return first && second && first->origin == second->origin;
}

std::string percent_encoded(std::string_view text) {
  namespace urls = boost::urls;
  return urls::encode(text, urls::unreserved_chars);
}

std::string encode_form(const FormFields& fields) {
  std::string text;
  for (const auto& [name, value] : fields)
    text += concat(text.empty() ? "" : "&", percent_encoded(name), '=', percent_encoded(value));
  return text;
}

FormFields decode_form(std::string_view text) {
  FormFields fields;
  for (const auto piece : std::views::split(text, '&')) {
    std::string pair(piece.begin(), piece.end());
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = std::min(pair.find('='), pair.size());
    fields.emplace_back(percent_decoded(pair.substr(0, equals)),
                        percent_decoded(pair.substr(std::min(equals + 1, pair.size()))));
  }
  return fields;
}

FormFields query_fields(std::string_view url) {
  url = url.substr(0, url.find('#'));
  return decode_form(url.substr(url.find('?') + 1));
}

}  // namespace toolcell::http
