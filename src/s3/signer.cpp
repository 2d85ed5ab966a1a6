#include "singerlake/s3/signer.hpp"

#include <fmt/core.h>

#include "singerlake/base/hash.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {

std::string to_query_string(const Query& query) {
  std::string text;
  for (const auto& [name, value] : query) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", uri_encode(name), uri_encode(value));
  }
  return text;
}

void sign(const Signable& request, Headers& headers, const Credentials& credentials,
          std::string_view region, Instant now) {
  const std::string time = to_compact_string(now.seconds);
  headers["x-amz-date"] = time;
  headers["x-amz-content-sha256"] = request.payload_sha256;
  if (!credentials.token.empty()) headers["x-amz-security-token"] = credentials.token;

  std::string names;
  std::string lines;
  for (const auto& [name, value] : headers) {
    names.append(names.empty() ? "" : ";").append(name);
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string canonical = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, request.path,
                                            request.query, lines, names, request.payload_sha256);

  const std::string scope = fmt::format("{}/{}/s3/aws4_request", time.substr(0, 8), region);
  std::string key = "AWS4" + credentials.secret;
  for (const std::string_view part : split(scope, '/')) key = hmac_sha256(key, part);
  const std::string signature = hmac_sha256(
      key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, in_hex(sha256(canonical))));
  headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credentials.key_id, scope, names, in_hex(signature));
}

}  // namespace singerlake
