#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "singerlake/base/size.hpp"
#include "singerlake/base/stash.hpp"
#include "singerlake/s3/proxy.hpp"

namespace singerlake {

// By lower-case name.
using Headers = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string form;               // The body of a POST.
  const Stash* upload = nullptr;  // The body of a PUT.
  std::size_t longest_reply = 16 * mebibyte;
  std::chrono::duration<double> timeout{30};  // The request fails if no byte moves for this long.
  Proxy proxy;
};

struct HttpReply {
  long status = 0;  // 0 if none came.
  Headers headers;
  std::string body;           // As far as it came, and exactly as sent.
  std::string failure;        // Why the exchange did not end well. Empty if it did.
  bool was_sent = false;      // False if no connection could be made.
  bool is_untrusted = false;  // The failure is about a certificate, so trying again is no use.

  bool is_ok() const { return failure.empty() && status / 100 == 2; }
  // Empty if there is none.
  std::string header(const std::string& name) const;
};

// HTTP over libcurl, which follows no redirect and always verifies TLS. Any thread may call it.
// One thread of its own drives all exchanges, since each further libcurl loop costs descriptors.
class Http {
 public:
  static constexpr std::size_t most_connections = 32;

  // An empty `ca_bundle` leaves the choice to libcurl.
  explicit Http(std::string ca_bundle);
  Http(const Http&) = delete;
  Http& operator=(const Http&) = delete;
  ~Http();

  // Throws ErrorKind::stopped on request. Failures of the network are in the reply.
  HttpReply exchange(const HttpRequest& request, const std::stop_token& stop);

 private:
  class Loop;

  std::string ca_bundle_;
  std::unique_ptr<Loop> loop_;
};

}  // namespace singerlake
