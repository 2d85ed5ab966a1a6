#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/s3/options.hpp"
#include "singerlake/s3/shared_profile.hpp"
#include "singerlake/s3/url.hpp"
#include "singerlake/s3/variables.hpp"

namespace singerlake {

// Answers questions about the AWS setup from our settings, the AWS_* variables and the shared
// profile, in that order of rank. It follows botocore, so that a pipeline's Python taps and targets
// and our programs reach the same account. A wrong value throws ErrorKind::usage.
class AwsConfig {
 public:
  // Reads the shared files.
  AwsConfig(S3Options options, Variables variables);

  const S3Options& options() const { return options_; }
  const Variables& variables() const { return variables_; }
  const SharedProfile& profile() const { return profile_; }
  // Describes each choice that the user may not expect.
  std::vector<std::string> warnings() const;

  // These two return an empty string for a name that is not set.
  std::string variable(const std::string& name) const;
  std::string in_profile(const std::string& key) const { return profile_.merged[key]; }
  // Returns the variable AWS_<KEY> if it is set, even to nothing, and otherwise the profile's key.
  std::string value_of(const std::string& key) const;
  bool is_true(const std::string& key) const;
  // Returns nullopt if the key has no value. Any value must be a whole number above 0.
  std::optional<int> count_of(const std::string& key) const;

  // Returns the region as it is configured, which may be an alias such as "aws-global".
  std::string configured_region() const;
  // Returns the region to sign for.
  std::string region() const;
  bool uses_fips() const;
  // `service` is "s3" or "sts". Returns nullopt if requests go to AWS's own host for the service.
  std::optional<HttpUrl> endpoint_url(const std::string& service) const;
  std::string ca_bundle() const;
  int max_attempts() const { return count_of("max_attempts").value_or(10); }

 private:
  std::string endpoint_text(const std::string& service) const;

  S3Options options_;
  Variables variables_;
  SharedProfile profile_;
};

// A region becomes part of a host name, so it must not hold a character such as '.' or '/'.
bool is_region_name(std::string_view text);

}  // namespace singerlake
