#include "singerlake/s3/address.hpp"

#include <algorithm>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/s3/signer.hpp"

namespace singerlake {

S3Url S3Url::parse(std::string_view text) {
  text.remove_prefix(text.find("://") + 3);
  const std::string_view bucket = text.substr(0, text.find('/'));
  // It is not quoted, since what is wrong with it may be a password.
  if (bucket.empty() || !is_letter_or_digit(bucket.front()) || uri_encode(bucket) != bucket) {
    throw Error(ErrorKind::usage,
                "an S3 URL must be s3://BUCKET/PREFIX, with a bucket's plain name")
        .with_remedy("The server goes in s3_endpoint_url, and credentials in AWS's usual places");
  }
  return {std::string(bucket), std::string(text.substr(std::min(bucket.size() + 1, text.size())))};
}

bool is_s3_url(std::string_view text) {
  return equals_ignoring_case(text.substr(0, 5), "s3://");
}

Address address_of(const AwsConfig& config, std::string_view region, const std::string& bucket,
                   std::string_view key) {
  Address address{"https", aws_host("s3", region), ""};
  const std::string endpoint = config.endpoint_url("S3");
  if (!endpoint.empty()) {
    const std::size_t host_start = endpoint.find("://") + 3;
    const std::size_t path_start = std::min(endpoint.find('/', host_start), endpoint.size());
    address = {endpoint.substr(0, host_start - 3),
               endpoint.substr(host_start, path_start - host_start), endpoint.substr(path_start)};
  }

  // AWS's certificate does not cover a name with a dot.
  const bool fits_in_host =
      bucket == to_lower(bucket) && bucket.find_first_of("._~") == std::string::npos;
  const std::string style = config.in_profile("s3.addressing_style");
  if (style == "virtual" || (style != "path" && endpoint.empty() && fits_in_host)) {
    address.host.insert(0, bucket + '.');
  } else {
    address.path += '/' + bucket;
  }
  if (!key.empty() || address.path.empty()) address.path += '/' + uri_encode(key, "/");
  return address;
}

}  // namespace singerlake
