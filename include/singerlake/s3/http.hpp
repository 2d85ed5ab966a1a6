#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "singerlake/base/size.hpp"
#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/s3/proxy.hpp"

namespace singerlake {

// The names are in lower case.
using Headers = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string form;                     // The body of a POST.
  const SpillBuffer* upload = nullptr;  // The body of a PUT.
  std::size_t longest_reply = 16 * mebibyte;
  std::chrono::duration<double> timeout{30};  // The request fails if no byte moves for this long.
  std::stop_token hurry;  // Once this is requested, `timeout` is at most ten seconds.
  Proxy proxy;
  bool accepts_gzip = false;  // The body of a reply is never decoded here.
};

struct HttpReply {
  long status = 0;  // It is 0 if no reply came.
  Headers headers;
  std::string body;           // The bytes that arrived, exactly as they were sent.
  std::string failure;        // Why the exchange broke off. It is empty if it did not.
  bool was_sent = false;      // False if no connection could be made.
  bool is_untrusted = false;  // The failure is about a certificate, so trying again is no use.

  bool is_ok() const { return failure.empty() && status / 100 == 2; }
  // Returns an empty string if there is no such header.
  std::string header(const std::string& name) const;
};

// An HTTP client on libcurl, which follows no redirect and always verifies TLS. Any thread may call
// it. One thread of its own drives all exchanges, because each libcurl loop uses file descriptors.
class Http {
 public:
  static constexpr std::size_t most_connections = 32;

  // An empty `ca_bundle` leaves the choice to libcurl.
  explicit Http(std::string ca_bundle);
  Http(const Http&) = delete;
  Http& operator=(const Http&) = delete;
  ~Http();

  // Throws ErrorKind::stopped once `stop` is requested. A network failure is reported in the reply.
  HttpReply exchange(const HttpRequest& request, const std::stop_token& stop);

 private:
  class Loop;

  std::string ca_bundle_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace singerlake
