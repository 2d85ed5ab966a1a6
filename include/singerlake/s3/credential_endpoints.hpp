#pragma once

#include <string>

#include "singerlake/s3/aws_config.hpp"

namespace singerlake {

// The URLs of the three services that hand out credentials. An empty URL means that the service is
// not to be asked. A wrong setting throws ErrorKind::usage.

std::string sts_url(const AwsConfig& config);
std::string container_url(const AwsConfig& config);
std::string instance_url(const AwsConfig& config);

}  // namespace singerlake
