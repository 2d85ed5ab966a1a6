#include "singerlake/s3/refusal.hpp"

#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/s3/backoff.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {
namespace {

// S3 says "Access Denied" for all of these causes, so the remedy names each one that is possible.
std::string remedy_for_denial(const std::string& permission, const Credentials& credentials,
                              const S3Options& options) {
  std::string remedy =
      fmt::format("The credentials from {} need {} here", credentials.source, permission);
  if (permission == "s3:GetObject") remedy += ", and kms:Decrypt if a KMS key encrypts the object";
  if (permission == "s3:PutObject") {
    if (options.encryption.uses_kms()) remedy += ", and kms:GenerateDataKey on the KMS key";
    remedy += options.encryption.algorithm.empty()
                  ? ". If the bucket's policy requires encryption, set s3_sse or s3_sse_kms_key_id"
                  : ". Check that the bucket's policy allows these values of s3_sse and "
                    "s3_sse_kms_key_id";
  }
  if (!options.requester_pays)
    remedy += ". If this is a Requester Pays bucket, set s3_requester_pays";
  return remedy;
}

bool is_about_encryption(const HttpReply& reply) {
  const std::string text = to_lower(reply.body);
  return is_not_implemented(reply) ||
         (reply.status == 400 &&
          (text.find("kms") != std::string::npos || text.find("encryption") != std::string::npos));
}

std::string remedy_for(const HttpReply& reply, const std::string& permission,
                       const Credentials& credentials, const S3Options& options) {
  const std::string code = error_code_of(reply);
  if (reply.is_untrusted) {
    return "If the store has its own certificate authority, name that certificate's file in "
           "AWS_CA_BUNDLE";
  }
  if (!reply.failure.empty())
    return "Check the network, any proxy and s3_endpoint_url, and run again";
  if (code == "NoSuchBucket") {
    return "Check the bucket's name and s3_endpoint_url. The bucket must already exist";
  }
  if (code == "NoSuchKey") return std::string(remedy_for_deleted_file);
  if (code == "RequestTimeTooSkewed") {
    return fmt::format("Set this machine's clock. It shows {}, but the store's clock shows {}",
                       to_string(Instant{Instant::now().seconds}), reply.header("date"));
  }
  if (code == "InvalidObjectState") {
    return "The object is in an archive storage class. Restore it (aws s3api restore-object), or "
           "set start_date to a time after its records";
  }
  if (code == "EntityTooLarge") return "Lower max_chunk_size";
  if (reply.status / 100 == 3 || code == "AuthorizationHeaderMalformed") {
    return "Set s3_region to the bucket's region. If s3_endpoint_url is set, it must serve that "
           "region";
  }
  if (is_one_of(code,
                {"ExpiredToken", "InvalidAccessKeyId", "InvalidToken", "SignatureDoesNotMatch"})) {
    return "Check or renew the credentials from " + credentials.source;
  }
  if ((reply.status == 401 || reply.status == 403) && credentials.key_id.empty()) {
    return "No credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
           "s3_profile";
  }
  if (reply.status == 403) return remedy_for_denial(permission, credentials, options);
  if (permission == "s3:PutObject" && !options.encryption.algorithm.empty() &&
      is_about_encryption(reply)) {
    return "Check that the store supports this s3_sse, and that any s3_sse_kms_key_id names an "
           "enabled key in the bucket's region";
  }
  if (code.starts_with("KMS.")) return "Check that the KMS key of the bucket or object is enabled";
  return may_pass(reply) || reply.status == 409
             ? "The store is failing or busy, so run again later"
             : "Check the spelling of the s3:// URL, and that s3_endpoint_url names an S3 service";
}

}  // namespace

std::string cause_of(const HttpReply& reply, const Credentials& credentials) {
  std::string cause = reply.failure;
  if (cause.empty()) {
    cause = fmt::format("the store answers {} {}", reply.status, error_code_of(reply));
    const std::string message = Xml(reply.body).text_of("Message");
    cause = std::string(trimmed(cause)) + (message.empty() ? "" : " (" + message + ")");
  }
  return without_secret(without_secret(cause, credentials.token), credentials.secret);
}

Error refusal_of(const HttpReply& reply, const std::string& permission,
                 const Credentials& credentials, const S3Options& options) {
  const ErrorKind kind = error_code_of(reply) == "NoSuchBucket" ? ErrorKind::usage
                         : reply.status == 403                  ? ErrorKind::denied
                                                                : ErrorKind::io;
  return Error(kind, cause_of(reply, credentials))
      .with_remedy(remedy_for(reply, permission, credentials, options));
}

std::string error_code_of(const HttpReply& reply) {
  return reply.status / 100 == 2 ? std::string() : Xml(reply.body).text_of("Code");
}

bool is_not_implemented(const HttpReply& reply) {
  return reply.status == 501 || error_code_of(reply) == "NotImplemented";
}

}  // namespace singerlake
