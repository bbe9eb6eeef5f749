#include "http_client/libcurl.hpp"

#include <dlfcn.h>

#include "base/concat.hpp"
#include "http_client/message.hpp"

namespace toolcell::http {
namespace {

void* or_throw(void* loaded) {
  if (loaded == nullptr) throw Error(Error::Kind::network, concat("HTTP needs libcurl: ", ::dlerror()));
  return loaded;
}

}  // namespace

const Libcurl& Libcurl::get() {
  static const Libcurl loaded;
  return loaded;
}

Libcurl::Libcurl() : library_(or_throw(::dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL))) {
  const decltype(&curl_global_init) global_init = find("curl_global_init");
  if (const CURLcode code = global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK)
    throw Error(Error::Kind::network, concat("libcurl did not start: ", describe(code)));
}

Libcurl::Symbol Libcurl::find(const char* name) const { return {or_throw(::dlsym(library_, name))}; }

}  // namespace toolcell::http
