#pragma once

#include <string>
#include <string_view>

#include "singerlake/s3/aws_config.hpp"

namespace singerlake {

// s3://bucket/path. As in AWS's own tools, the path is taken as it is: "%20" is no space.
struct S3Url {
  std::string bucket;
  std::string path;

  // Throws ErrorKind::usage.
  static S3Url parse(std::string_view text);

  // The path as the prefix of the keys under it: empty, or ending in '/'.
  std::string folder() const { return path.empty() || path.ends_with('/') ? path : path + '/'; }
  std::string location(std::string_view key) const {
    return "s3://" + bucket + '/' + std::string(key);
  }
};

bool is_s3_url(std::string_view text);

// Where a request goes.
struct Address {
  std::string scheme;
  std::string host;  // With any port.
  std::string path;  // Encoded.

  std::string url() const { return scheme + "://" + host + path; }
};

// The bucket is part of the host on AWS, where its name allows, and part of the path elsewhere.
// The profile's s3.addressing_style overrides that.
Address address_of(const AwsConfig& config, std::string_view region, const std::string& bucket,
                   std::string_view key);

}  // namespace singerlake
