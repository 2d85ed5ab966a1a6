#pragma once

#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <span>
#include <string>

#include <curl/curl.h>

#include "singerlake/s3/http.hpp"

namespace singerlake {

// One request as libcurl's handle, and its reply as that comes in.
class Transfer {
 public:
  // `request` must outlive the transfer.
  Transfer(const HttpRequest& request, const std::string& ca_bundle);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() = default;

  CURL* handle() const { return handle_.get(); }
  void note_headway() { last_headway_ = std::chrono::steady_clock::now(); }
  bool has_stalled() const {
    return std::chrono::steady_clock::now() - last_headway_ > request_.timeout;
  }

  HttpReply finish(CURLcode outcome);

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle(), option, value);
  }
  void set_headers();
  void set_body();

  template <std::size_t (Transfer::*Step)(std::span<char>)>
  static std::size_t callback(char* bytes, std::size_t size, std::size_t count, void* transfer);
  std::size_t take_header(std::span<char> bytes);
  std::size_t take_body(std::span<char> bytes);
  std::size_t give_upload(std::span<char> into);

  const HttpRequest& request_;
  HttpReply reply_;
  std::size_t uploaded_ = 0;
  std::exception_ptr thrown_;  // In a callback, from where it must not cross C code.
  std::chrono::steady_clock::time_point last_headway_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace singerlake
