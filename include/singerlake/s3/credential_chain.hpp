#pragma once

#include <stop_token>
#include <string>

#include "singerlake/s3/aws_config.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"

namespace singerlake {

// Asks the environment, the shared profile, web identity, the container and the instance, in AWS's
// order. A source that is set up but fails is an error: going on could mean acting as someone else.
Credentials find_credentials(const AwsConfig& config, Http& http, const std::stop_token& stop);

// Where three of those are asked. Empty means that they are not.
std::string sts_url(const AwsConfig& config);
std::string container_url(const AwsConfig& config);
std::string instance_url(const AwsConfig& config);

}  // namespace singerlake
