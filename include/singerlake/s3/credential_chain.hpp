#pragma once

#include <stop_token>

#include "singerlake/s3/aws_config.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"

namespace singerlake {

// Returns the credentials of the first source that is set up, in botocore's order, or empty ones if
// there is none. A source that is set up but fails, or that we do not support, is an error, because
// the next source could belong to another account.
Credentials find_credentials(const AwsConfig& config, Http& http, const std::stop_token& stop);

}  // namespace singerlake
