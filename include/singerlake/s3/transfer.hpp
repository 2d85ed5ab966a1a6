#pragma once

#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <span>
#include <string>

#include "singerlake/s3/http.hpp"
#include "singerlake/s3/libcurl.hpp"

namespace singerlake {

// Holds libcurl's handle for one request, and collects the reply as it arrives.
class Transfer {
 public:
  // `request` must outlive the transfer.
  Transfer(const HttpRequest& request, const std::string& ca_bundle);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() = default;

  CURL* handle() const { return handle_.get(); }
  // The time spent waiting for a free connection does not count against the timeout.
  void start_clock() { started_ = last_headway_ = Clock::now(); }
  bool has_stalled() const { return is_silent() || is_trickling(); }

  HttpReply finish(CURLcode outcome);

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::duration<double> timeout() const;
  bool is_silent() const { return Clock::now() - last_headway_ > timeout(); }
  bool is_trickling() const;

  template <typename Value>
  void set(CURLoption option, Value value) {
    libcurl().easy_setopt(handle(), option, value);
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
  std::exception_ptr thrown_;  // Kept from a callback, since it must not unwind through C code.
  Clock::time_point started_;
  Clock::time_point last_headway_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       libcurl().slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{libcurl().easy_init(),
                                                              libcurl().easy_cleanup};
};

}  // namespace singerlake
