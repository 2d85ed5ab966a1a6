#include "singerlake/s3/transfer.hpp"

#include <filesystem>
#include <new>

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/s3/credentials.hpp"

namespace singerlake {

Transfer::Transfer(const HttpRequest& request, const std::string& ca_bundle) : request_(request) {
  if (!handle_) throw std::bad_alloc();
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  set(CURLOPT_NOSIGNAL, 1L);
  // Without this, ending a transfer waits for its DNS lookup, which neither a timeout nor a stop
  // request can interrupt.
  set(CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_USERAGENT, "singerlake");
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  // Setting both, even to nothing, keeps libcurl from reading the environment by its own rules.
  set(CURLOPT_PROXY, request.proxy.url.c_str());
  set(CURLOPT_NOPROXY, request.proxy.exceptions.c_str());
  if (!ca_bundle.empty()) {
    // REQUESTS_CA_BUNDLE may name a folder of certificates.
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(ca_bundle, ignored);
    set(CURLOPT_CAINFO, is_folder ? nullptr : ca_bundle.c_str());
    set(CURLOPT_CAPATH, is_folder ? ca_bundle.c_str() : nullptr);
  }
  set(CURLOPT_HEADERFUNCTION, &callback<&Transfer::take_header>);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, &callback<&Transfer::take_body>);
  set(CURLOPT_WRITEDATA, this);
  set_headers();
  set_body();
}

HttpReply Transfer::finish(CURLcode outcome) {
  if (thrown_) std::rethrow_exception(thrown_);
  libcurl().easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &reply_.status);
  if (outcome == CURLE_OPERATION_TIMEDOUT) {
    reply_.failure = is_trickling() && !is_silent()
                         ? "the connection moves less than 1 KiB a second"
                         : fmt::format("the server sent nothing for {} s", timeout().count());
  } else if (outcome != CURLE_OK && reply_.failure.empty()) {
    reply_.failure =
        error_text_.front() != '\0' ? error_text_.data() : libcurl().easy_strerror(outcome);
    // libcurl quotes a malformed proxy URL whole, with its password.
    reply_.failure = without_secret(reply_.failure, request_.proxy.url);
  }
  long request_size = 0;
  libcurl().easy_getinfo(handle(), CURLINFO_REQUEST_SIZE, &request_size);
  reply_.was_sent = request_size > 0;
  reply_.is_untrusted =
      outcome == CURLE_PEER_FAILED_VERIFICATION || outcome == CURLE_SSL_CACERT_BADFILE;
  return std::move(reply_);
}

std::chrono::duration<double> Transfer::timeout() const {
  const std::chrono::duration<double> hurried = std::chrono::seconds(10);
  return request_.hurry.stop_requested() ? std::min(request_.timeout, hurried) : request_.timeout;
}

// A server that sends a byte now and then is never silent, so the whole exchange has a deadline
// too: four timeouts, and one second more for each KiB of a body.
bool Transfer::is_trickling() const {
  const std::chrono::seconds earned((reply_.body.size() + uploaded_) / kibibyte);
  return Clock::now() - started_ > (4 * timeout()) + earned;
}

void Transfer::set_headers() {
  const auto add = [this](const std::string& line) {
    curl_slist* longer = libcurl().slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  };
  for (const auto& [name, value] : request_.headers) {
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      throw Error(ErrorKind::usage, "the value for the header " + name + " holds a line break")
          .with_remedy("Check the AWS credentials and s3_sse_kms_key_id for stray characters");
    }
    add(fmt::format("{}: {}", name, value));
  }
  // This header stays out of the signature, because proxies and Google's front ends rewrite it.
  add(request_.accepts_gzip ? "Accept-Encoding: gzip" : "Accept-Encoding: identity");
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void Transfer::set_body() {
  if (request_.method == "HEAD") {
    set(CURLOPT_NOBODY, 1L);
  } else if (request_.method == "DELETE") {
    set(CURLOPT_CUSTOMREQUEST, "DELETE");
  } else if (request_.method == "POST") {
    set(CURLOPT_POSTFIELDS, request_.form.c_str());
  } else if (request_.method == "PUT") {
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE,
        static_cast<curl_off_t>(request_.upload == nullptr ? 0 : request_.upload->size()));
    set(CURLOPT_READFUNCTION, &callback<&Transfer::give_upload>);
    set(CURLOPT_READDATA, this);
    // libcurl sends the body again from its start if a reused connection turns out to be dead.
    set(
        CURLOPT_SEEKFUNCTION, +[](void* transfer, curl_off_t offset, int /*origin*/) {
          static_cast<Transfer*>(transfer)->uploaded_ = offset;
          return CURL_SEEKFUNC_OK;
        });
    set(CURLOPT_SEEKDATA, this);
  }
}

template <std::size_t (Transfer::*Step)(std::span<char>)>
std::size_t Transfer::callback(char* bytes, std::size_t size, std::size_t count, void* transfer) {
  auto& self = *static_cast<Transfer*>(transfer);
  try {
    self.last_headway_ = Clock::now();
    return (self.*Step)({bytes, size * count});
  } catch (...) {
    self.thrown_ = std::current_exception();
    return CURL_READFUNC_ABORT;  // The other callbacks take any wrong count as a failure.
  }
}

std::size_t Transfer::take_header(std::span<char> bytes) {
  const std::string_view line(bytes.data(), bytes.size());
  if (line.starts_with("HTTP/")) reply_.headers.clear();
  if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    reply_.headers[to_lower(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  return bytes.size();
}

std::size_t Transfer::take_body(std::span<char> bytes) {
  if (reply_.body.empty()) {
    const std::uint64_t announced = parse_size(reply_.header("content-length")).value_or(0);
    reply_.body.reserve(std::min(announced, request_.longest_reply));
  }
  if (reply_.body.size() + bytes.size() > request_.longest_reply) {
    reply_.failure = "the reply is longer than what was asked for";
    return 0;
  }
  reply_.body.append(bytes.data(), bytes.size());
  return bytes.size();
}

std::size_t Transfer::give_upload(std::span<char> into) {
  const std::size_t count = request_.upload == nullptr ? 0 : request_.upload->read(uploaded_, into);
  uploaded_ += count;
  return count;
}

}  // namespace singerlake
