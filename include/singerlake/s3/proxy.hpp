#pragma once

#include <string>

#include "singerlake/s3/variables.hpp"

namespace singerlake {

struct Proxy {
  std::string url;  // Empty for a direct connection. It may hold a password.
  // The value of no_proxy. libcurl checks it too, because it knows ranges such as 10.0.0.0/8.
  std::string exceptions;
};

// Chooses the proxy for a request by botocore's rules. libcurl's own rules differ: it ignores
// HTTP_PROXY in upper case, and entries of no_proxy that have a port.
Proxy proxy_for(const std::string& request_url, const Variables& variables);

}  // namespace singerlake
