#include "singerlake/s3/address.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/s3/partition.hpp"

namespace singerlake {
namespace {

bool is_true_for_s3(const AwsConfig& config, const std::string& key) {
  return equals_ignoring_case(config.in_profile("s3." + key), "true");
}

bool is_accelerated(const AwsConfig& config, const std::string& bucket) {
  return is_true_for_s3(config, "use_accelerate_endpoint") &&
         !obstacle_to_acceleration(config, bucket);
}

// A wildcard certificate does not cover a name with a dot, so over TLS such a bucket does not fit.
bool fits_in_host(const std::string& bucket, std::string_view scheme) {
  return bucket.size() >= 3 && bucket.size() <= 63 && bucket == to_lower(bucket) &&
         is_letter_or_digit(bucket.back()) &&
         bucket.find_first_of(scheme == "https" ? "._~" : "_~") == std::string::npos;
}

bool wants_global_host(const AwsConfig& config) {
  return config.configured_region() == "aws-global" ||
         first_set({config.value_of("s3_us_east_1_regional_endpoint"),
                    config.in_profile("s3.us_east_1_regional_endpoint")}) == "legacy";
}

std::string s3_host(const AwsConfig& config, std::string_view region, const std::string& bucket) {
  if (bucket.ends_with("--x-s3") || bucket.ends_with("--xa-s3") || bucket.ends_with("--op-s3")) {
    throw Error(ErrorKind::usage,
                "S3 Express directory buckets and S3 on Outposts are not supported")
        .with_remedy("Keep the lake in a general purpose bucket");
  }
  const Partition partition = partition_of(region);
  const bool is_fips = config.uses_fips();
  if (is_fips && partition.region_prefix == "cn-") {
    throw Error(ErrorKind::usage, fmt::format("S3 has no FIPS endpoint in {}", region))
        .with_remedy("Turn off AWS_USE_FIPS_ENDPOINT, or use_fips_endpoint in the profile");
  }
  const bool is_dual_stack =
      is_true_for_s3(config, "use_dualstack_endpoint") || config.is_true("use_dualstack_endpoint");
  const std::string_view stack = is_dual_stack ? ".dualstack" : "";
  if (is_accelerated(config, bucket)) {
    return fmt::format("s3-accelerate{}.{}", stack, partition.domain);
  }
  if (region == "us-east-1" && !is_fips && !is_dual_stack && wants_global_host(config)) {
    return "s3.amazonaws.com";
  }
  return fmt::format("s3{}{}.{}.{}", is_fips ? "-fips" : "", stack, region, partition.domain);
}

}  // namespace

S3Url S3Url::parse(std::string_view text) {
  text.remove_prefix(text.find("://") + 3);
  const std::string_view bucket = text.substr(0, text.find('/'));
  // The URL is not quoted, because the wrong part of it may be a password.
  if (bucket.empty() || !is_letter_or_digit(bucket.front()) || uri_encode(bucket) != bucket) {
    throw Error(ErrorKind::usage,
                "an S3 URL must be s3://BUCKET/PREFIX, where BUCKET is only the bucket's name")
        .with_remedy(
            "Put the server in s3_endpoint_url, and credentials in AWS's variables or profile");
  }
  return {std::string(bucket), std::string(text.substr(std::min(bucket.size() + 1, text.size())))};
}

bool is_s3_url(std::string_view text) {
  return equals_ignoring_case(text.substr(0, 5), "s3://");
}

Address address_of(const AwsConfig& config, std::string_view region, const std::string& bucket,
                   std::string_view key) {
  const std::string style = config.in_profile("s3.addressing_style");
  Address address;
  bool prefers_host = false;
  if (const auto endpoint = config.endpoint_url("s3")) {
    address = {endpoint->scheme, endpoint->authority(), endpoint->path};
    const bool is_accelerator = is_one_of(
        endpoint->host, {"s3-accelerate.amazonaws.com", "s3-accelerate.dualstack.amazonaws.com"});
    prefers_host =
        is_accelerator ? style != "path" : style == "virtual" && !endpoint->has_ip_address();
  } else {
    address = {"https", s3_host(config, region, bucket), ""};
    prefers_host = style != "path" || is_accelerated(config, bucket);
  }

  if (prefers_host && fits_in_host(bucket, address.scheme)) {
    address.host.insert(0, bucket + '.');
  } else {
    address.path += '/' + bucket;
  }
  if (!key.empty() || address.path.empty()) address.path += '/' + uri_encode(key, "/");
  return address;
}

std::optional<std::string> obstacle_to_acceleration(const AwsConfig& config,
                                                    const std::string& bucket) {
  if (!is_true_for_s3(config, "use_accelerate_endpoint")) return std::nullopt;
  if (config.endpoint_url("s3")) return "an endpoint URL is set";
  if (config.uses_fips()) return "FIPS is turned on";
  if (partition_of(config.region()).region_prefix == "cn-") return "China's regions do not have it";
  if (!fits_in_host(bucket, "https")) return "the bucket's name cannot be part of a host name";
  return std::nullopt;
}

}  // namespace singerlake
