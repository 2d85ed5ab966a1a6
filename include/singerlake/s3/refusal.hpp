#pragma once

#include <string>

#include "singerlake/base/error.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"
#include "singerlake/s3/options.hpp"

namespace singerlake {

// Returns what the network or the store said, with any secret removed.
std::string cause_of(const HttpReply& reply, const Credentials& credentials);

// Returns the error for a reply that we give up on, which states the cause and the way out.
// `permission` is the IAM action that the request needs, such as "s3:GetObject".
Error refusal_of(const HttpReply& reply, const std::string& permission,
                 const Credentials& credentials, const S3Options& options);

// Returns a code such as "NoSuchKey". A reply to HEAD has no body, and so has no code.
std::string error_code_of(const HttpReply& reply);

// Whether the store says that it lacks a feature which the request asked for.
bool is_not_implemented(const HttpReply& reply);

}  // namespace singerlake
