#pragma once

#include <curl/curl.h>

#include "http_client/shared_library.hpp"

namespace toolcell::http {

/// The functions of libcurl. It is loaded when the first request needs it: with OpenSSL, Kerberos and ICU behind it,
/// linking it would add milliseconds to the start of every program.
class Libcurl {
 public:
  /// Throws Error if it cannot be loaded.
  static const Libcurl& get();

 private:
  Libcurl();

  SharedLibrary::Symbol find(const char* name) const { return library_.find(name); }

  SharedLibrary library_{"libcurl.so.4"};

 public:
  decltype(&curl_easy_init) easy_init = find("curl_easy_init");
  decltype(&curl_easy_setopt) set_option = find("curl_easy_setopt");
  decltype(&curl_easy_getinfo) get_info = find("curl_easy_getinfo");
  decltype(&curl_easy_strerror) describe = find("curl_easy_strerror");
  decltype(&curl_easy_cleanup) easy_cleanup = find("curl_easy_cleanup");
  decltype(&curl_slist_append) list_append = find("curl_slist_append");
  decltype(&curl_slist_free_all) list_free = find("curl_slist_free_all");
  decltype(&curl_multi_init) multi_init = find("curl_multi_init");
  decltype(&curl_multi_setopt) set_multi_option = find("curl_multi_setopt");
  decltype(&curl_multi_add_handle) add_handle = find("curl_multi_add_handle");
  decltype(&curl_multi_remove_handle) remove_handle = find("curl_multi_remove_handle");
  decltype(&curl_multi_socket_action) socket_action = find("curl_multi_socket_action");
  decltype(&curl_multi_info_read) read_info = find("curl_multi_info_read");
  decltype(&curl_multi_cleanup) multi_cleanup = find("curl_multi_cleanup");
  decltype(&curl_getdate) parse_date = find("curl_getdate");
  decltype(&curl_url) url_init = find("curl_url");
  decltype(&curl_url_set) url_set = find("curl_url_set");
  decltype(&curl_url_get) url_get = find("curl_url_get");
  decltype(&curl_url_cleanup) url_cleanup = find("curl_url_cleanup");
  decltype(&curl_free) free_text = find("curl_free");
};

}  // namespace toolcell::http
