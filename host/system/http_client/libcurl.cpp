#include "http_client/libcurl.hpp"

#include "base/concat.hpp"
#include "http_client/message.hpp"

namespace toolcell::http {

const Libcurl& Libcurl::get() {
  static const Libcurl loaded;
  return loaded;
}

Libcurl::Libcurl() {
  const decltype(&curl_global_init) global_init = find("curl_global_init");
  if (const CURLcode code = global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK)
    throw Error(Error::Kind::network, concat("libcurl did not start: ", describe(code)));
}

}  // namespace toolcell::http
