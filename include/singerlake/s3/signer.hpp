#pragma once

#include <map>
#include <string>
#include <string_view>

#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"

namespace singerlake {

// AWS Signature Version 4. libcurl has a signer too, but most of its releases get one query or
// another wrong, among them those with the '+' that continuation tokens hold.

using Query = std::map<std::string, std::string>;

// Percent-encodes all but letters, digits, "-._~", and the characters of `also_plain`.
std::string uri_encode(std::string_view text, std::string_view also_plain = {});
// "a=1&b=x%2By". It is what is signed, and so also what is sent.
std::string to_query_string(const Query& query);

struct Signable {
  std::string_view method;
  std::string_view path;  // Encoded, as is the query.
  std::string_view query;
  std::string_view payload_sha256;  // In hexadecimal.
};

// Signs all of `headers`, which must hold "host", and adds those that carry the signature.
void sign(const Signable& request, Headers& headers, const Credentials& credentials,
          std::string_view region, Instant now);

}  // namespace singerlake
