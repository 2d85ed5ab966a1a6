#pragma once

#include <map>
#include <string>
#include <string_view>

#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"

namespace singerlake {

// AWS Signature Version 4. libcurl has a signer too, but most of its releases sign some queries
// wrongly, such as those with a '+' in a continuation token.

using Query = std::map<std::string, std::string>;

// Returns text such as "a=1&b=x%2By". The same text must be both signed and sent.
std::string to_query_string(const Query& query);

struct Signable {
  std::string_view method;
  std::string_view path;  // The path and the query are already percent-encoded.
  std::string_view query;
  std::string_view payload_sha256;  // In hexadecimal.
};

// Signs all of `headers`, which must hold "host", and adds those that carry the signature.
void sign(const Signable& request, Headers& headers, const Credentials& credentials,
          std::string_view region, Instant now);

}  // namespace singerlake
