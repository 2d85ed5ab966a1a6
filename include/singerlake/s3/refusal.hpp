#pragma once

#include <string>

#include "singerlake/base/error.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"

namespace singerlake {

// What the network or the store said, without any secret.
std::string cause_of(const HttpReply& reply, const Credentials& credentials);

// The error for a reply that we give up on: that, and what to do about it.
// `permission` is the IAM action that the request needs.
Error refusal_of(const HttpReply& reply, const std::string& permission,
                 const Credentials& credentials);

// A reply to HEAD has no body, and so no code.
std::string error_code_of(const HttpReply& reply);

}  // namespace singerlake
