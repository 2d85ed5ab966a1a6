#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace singerlake {

using Environment = std::function<std::optional<std::string>(const std::string& name)>;

// Our own settings. Empty means that AWS's conventions decide.
struct S3Options {
  std::string endpoint_url;
  std::string region;
  std::string profile;
  std::chrono::duration<double> timeout{30};
};

// What our settings, the AWS_* variables and the shared profile say, in that order of rank.
class AwsConfig {
 public:
  // Reads the shared files. Throws ErrorKind::usage if a profile is named but is not there.
  AwsConfig(S3Options options, Environment environment);

  const S3Options& options() const { return options_; }
  const std::string& profile_name() const { return profile_name_; }
  // Both are empty where unset. A nested key is named as in "s3.addressing_style".
  std::string variable(const std::string& name) const;
  std::string in_profile(const std::string& key) const;

  std::string region() const;
  // Of "S3" or "STS", with no slash at its end. Empty for AWS's own.
  std::string endpoint_url(const std::string& service) const;
  std::string ca_bundle() const;
  int max_attempts() const;

 private:
  bool read_section(const std::string& path, const std::vector<std::string>& titles);

  S3Options options_;
  Environment environment_;
  std::string profile_name_;
  std::map<std::string, std::string> profile_;
};

// A region becomes part of a host's name, so nothing else may pass for one.
bool is_region_name(std::string_view text);
// "s3.eu-west-1.amazonaws.com"
std::string aws_host(std::string_view service, std::string_view region);

}  // namespace singerlake
