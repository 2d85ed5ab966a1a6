#include "singerlake/s3/refusal.hpp"

#include <fmt/core.h>

#include "singerlake/base/text.hpp"
#include "singerlake/s3/backoff.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {
namespace {

std::string remedy_for(const HttpReply& reply, const std::string& permission,
                       const Credentials& credentials) {
  const std::string code = error_code_of(reply);
  if (reply.is_untrusted) return "If the store has a CA of its own, name its file in AWS_CA_BUNDLE";
  if (!reply.failure.empty()) return "Check the network and s3_endpoint_url, and run again";
  if (code == "NoSuchBucket")
    return "Check the bucket's name and s3_endpoint_url; we make no buckets";
  if (code == "NoSuchKey") return "It was deleted after the lake was listed; run again";
  if (code == "RequestTimeTooSkewed") {
    return fmt::format("Set this machine's clock: it shows {}, and the store's {}",
                       to_string(Instant{Instant::now().seconds}), reply.header("date"));
  }
  if (code == "InvalidObjectState") {
    return "It is in an archive storage class. Restore it (aws s3api restore-object), or set "
           "start_date after it";
  }
  if (code == "EntityTooLarge") return "Lower max_chunk_size";
  if (reply.status / 100 == 3 || code == "AuthorizationHeaderMalformed") {
    return "Set s3_region to the bucket's region, and s3_endpoint_url, if any, to match";
  }
  if (is_one_of(code,
                {"ExpiredToken", "InvalidAccessKeyId", "InvalidToken", "SignatureDoesNotMatch"})) {
    return "Check or renew the credentials from " + credentials.source;
  }
  if ((reply.status == 401 || reply.status == 403) && credentials.key_id.empty()) {
    return "No credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
           "s3_profile";
  }
  if (reply.status == 403) {
    return fmt::format("The credentials from {} need {} here", credentials.source, permission);
  }
  if (reply.status == 501 && permission == "s3:PutObject") {
    return "Writing needs a store that supports If-None-Match";
  }
  return may_pass(reply) || reply.status == 409
             ? "The store is failing or busy; run again later"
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
                 const Credentials& credentials) {
  const ErrorKind kind = error_code_of(reply) == "NoSuchBucket" ? ErrorKind::usage
                         : reply.status == 403                  ? ErrorKind::denied
                                                                : ErrorKind::io;
  return Error(kind, cause_of(reply, credentials))
      .with_remedy(remedy_for(reply, permission, credentials));
}

std::string error_code_of(const HttpReply& reply) {
  return reply.status / 100 == 2 ? std::string() : Xml(reply.body).text_of("Code");
}

}  // namespace singerlake
