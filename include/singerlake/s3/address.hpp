#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "singerlake/s3/aws_config.hpp"

namespace singerlake {

// s3://bucket/path. As in AWS's own tools, the path is literal: "%20" is not a space, and '?' and
// '#' are part of the key. That is why a general URL parser cannot split it.
struct S3Url {
  std::string bucket;
  std::string path;

  // Throws ErrorKind::usage.
  static S3Url parse(std::string_view text);

  // Returns the prefix of the keys under the path, which is empty or ends in '/'.
  std::string folder() const { return path.empty() || path.ends_with('/') ? path : path + '/'; }
  std::string location(std::string_view key) const {
    return "s3://" + bucket + '/' + std::string(key);
  }
};

bool is_s3_url(std::string_view text);

// Where a request goes.
struct Address {
  std::string scheme;
  std::string host;  // Includes the port, if there is one.
  std::string path;  // Percent-encoded.

  std::string url() const { return scheme + "://" + host + path; }
};

// Returns the address of an object, or with an empty key that of the bucket. Throws
// ErrorKind::usage if the configuration asks for a kind of endpoint that we cannot use.
Address address_of(const AwsConfig& config, std::string_view region, const std::string& bucket,
                   std::string_view key);

// If the profile asks for Transfer Acceleration but the bucket cannot have it, returns the reason.
// Acceleration only changes the route to a bucket, so address_of() then does without it.
std::optional<std::string> obstacle_to_acceleration(const AwsConfig& config,
                                                    const std::string& bucket);

}  // namespace singerlake
