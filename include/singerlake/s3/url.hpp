#pragma once

#include <optional>
#include <string>

namespace singerlake {

// The parts of an http:// or https:// URL, split by the same parser that later sends the request.
struct HttpUrl {
  std::string scheme;       // In lower case.
  std::string host;         // An IPv6 address keeps its brackets.
  std::string port;         // Empty if the URL names none.
  std::string path;         // Percent-encoded as given, and at least "/".
  bool has_extras = false;  // Whether it has a user name, a password, a query or a fragment.

  // Returns nullopt if `text` is malformed or has another scheme.
  static std::optional<HttpUrl> parse(const std::string& text);

  std::string authority() const { return port.empty() ? host : host + ':' + port; }
  bool has_ip_address() const;
  bool is_loopback() const;
};

}  // namespace singerlake
