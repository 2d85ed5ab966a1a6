// libcurl is loaded when it is first needed. With the 25 libraries that it brings, loading it takes
// half of a program's start, and a lake on disk has no use for it.
#pragma once

#include <curl/curl.h>

namespace singerlake {

// The functions of libcurl that we use, without their prefix.
class Libcurl {
  // Converts to any function pointer.
  struct Symbol {
    template <typename Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };
  static void* load();
  Symbol find(const char* name) const;

  void* library_ = load();

 public:
  decltype(&curl_easy_cleanup) easy_cleanup = find("curl_easy_cleanup");
  decltype(&curl_easy_getinfo) easy_getinfo = find("curl_easy_getinfo");
  decltype(&curl_easy_init) easy_init = find("curl_easy_init");
  decltype(&curl_easy_setopt) easy_setopt = find("curl_easy_setopt");
  decltype(&curl_easy_strerror) easy_strerror = find("curl_easy_strerror");
  decltype(&curl_free) free = find("curl_free");
  decltype(&curl_getdate) getdate = find("curl_getdate");
  decltype(&curl_global_cleanup) global_cleanup = find("curl_global_cleanup");
  decltype(&curl_global_init) global_init = find("curl_global_init");
  decltype(&curl_multi_add_handle) multi_add_handle = find("curl_multi_add_handle");
  decltype(&curl_multi_cleanup) multi_cleanup = find("curl_multi_cleanup");
  decltype(&curl_multi_info_read) multi_info_read = find("curl_multi_info_read");
  decltype(&curl_multi_init) multi_init = find("curl_multi_init");
  decltype(&curl_multi_perform) multi_perform = find("curl_multi_perform");
  decltype(&curl_multi_poll) multi_poll = find("curl_multi_poll");
  decltype(&curl_multi_remove_handle) multi_remove_handle = find("curl_multi_remove_handle");
  decltype(&curl_multi_setopt) multi_setopt = find("curl_multi_setopt");
  decltype(&curl_multi_wakeup) multi_wakeup = find("curl_multi_wakeup");
  decltype(&curl_slist_append) slist_append = find("curl_slist_append");
  decltype(&curl_slist_free_all) slist_free_all = find("curl_slist_free_all");
  decltype(&curl_url) url = find("curl_url");
  decltype(&curl_url_cleanup) url_cleanup = find("curl_url_cleanup");
  decltype(&curl_url_get) url_get = find("curl_url_get");
  decltype(&curl_url_set) url_set = find("curl_url_set");
};

// Throws ErrorKind::io if the library is not installed.
const Libcurl& libcurl();

}  // namespace singerlake
