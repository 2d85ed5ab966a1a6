#include "singerlake/s3/credential_services.hpp"

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/s3/backoff.hpp"
#include "singerlake/s3/credential_endpoints.hpp"
#include "singerlake/s3/signer.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {
namespace {

constexpr const char* instance_service = "the instance's metadata service";

// `field` returns a value of the reply by its name.
Credentials credentials_in(const std::function<std::string(const char*)>& field,
                           const std::string& source) {
  const auto expires = parse_time(field("Expiration"), TimeZone());
  Credentials found{field("AccessKeyId"), field("SecretAccessKey"),
                    first_set({field("SessionToken"), field("Token")}),
                    expires ? std::optional(expires->instant) : std::nullopt, source};
  if (found.key_id.empty() || found.secret.empty()) {
    throw Error(ErrorKind::io, source + " gave no AccessKeyId and SecretAccessKey");
  }
  return found;
}

std::string token_in_file(const std::string& path) {
  if (const auto text = read_aws_file(path)) return std::string(trimmed(*text));
  throw Error(ErrorKind::io, "the token file " + path + " does not exist, or is not a regular file")
      .with_remedy("Check the variable or the key of the profile that names it");
}

Error failure_of(const std::string& source, const HttpReply& reply) {
  return {ErrorKind::io, fmt::format("cannot get AWS credentials from {}: {}", source,
                                     reply.failure.empty() ? fmt::format("HTTP {}", reply.status)
                                                           : reply.failure)};
}

}  // namespace

Credentials CredentialServices::from_web_identity(const std::string& token_file,
                                                  const std::string& role,
                                                  const std::string& session) const {
  const std::string token = token_in_file(token_file);
  Query form{{"Action", "AssumeRoleWithWebIdentity"},
             {"RoleSessionName", session.empty() ? "singerlake" : session},
             {"Version", "2011-06-15"},
             {"WebIdentityToken", token}};
  if (!role.empty()) form["RoleArn"] = role;
  const std::string url = sts_url(config_);
  const HttpReply reply = ask({.method = "POST",
                               .url = url,
                               .form = to_query_string(form),
                               .proxy = proxy_for(url, config_.variables())});
  const Xml xml(reply.body);
  if (!reply.failure.empty()) {
    throw failure_of("STS", reply).with_remedy("Check the network and AWS_ENDPOINT_URL_STS");
  }
  if (!reply.is_ok()) {
    throw failure_of("STS", reply)
        .with_remedy(without_secret(fmt::format("Check the role and its trust policy ({}: {})",
                                                xml.text_of("Code"), xml.text_of("Message")),
                                    token));
  }
  return credentials_in([&](const char* name) { return xml.text_of(name); }, "web identity");
}

std::optional<Credentials> CredentialServices::from_container() const {
  HttpRequest request{.url = container_url(config_)};
  if (request.url.empty()) return std::nullopt;
  const std::string token_file = config_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token = token_file.empty()
                                ? config_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")
                                : token_in_file(token_file);
  if (!token.empty()) request.headers["authorization"] = token;
  return credentials_from(request, "the container's endpoint");
}

std::optional<Credentials> CredentialServices::from_instance() const {
  const std::string service = instance_url(config_);
  if (service.empty()) return std::nullopt;
  // Outside EC2 nothing answers, and a reader of a public bucket should not wait long for that.
  const std::chrono::seconds timeout(config_.count_of("metadata_service_timeout").value_or(1));
  const int attempts = config_.count_of("metadata_service_num_attempts").value_or(2);
  const HttpReply session = ask({.method = "PUT",
                                 .url = service + "/latest/api/token",
                                 .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "300"}},
                                 .timeout = timeout},
                                attempts);

  HttpRequest request{.url = service + "/latest/meta-data/iam/security-credentials/"};
  if (session.is_ok()) {
    request.headers["x-aws-ec2-metadata-token"] = session.body;
    return from_instance_role(request, 5);
  }
  // IMDSv1 needs no token. It is all that a container gets if the hop limit drops the token's
  // reply.
  if (!session.was_sent || session.status == 400 || config_.is_true("ec2_metadata_v1_disabled")) {
    return std::nullopt;
  }
  request.timeout = timeout;
  try {
    return from_instance_role(request, 1);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::io) throw;
    return std::nullopt;  // Other clouds run a different service at the same address.
  }
}

std::optional<Credentials> CredentialServices::from_instance_role(HttpRequest request,
                                                                  int attempts) const {
  const HttpReply role = ask(request, attempts);
  if (role.status == 404) return std::nullopt;
  if (!role.is_ok()) throw failure_of(instance_service, role);
  request.url += uri_encode(trimmed(role.body), "+=,@");
  return credentials_from(request, instance_service);
}

Credentials CredentialServices::credentials_from(const HttpRequest& request,
                                                 const std::string& source) const {
  const HttpReply reply = ask(request);
  if (!reply.is_ok()) throw failure_of(source, reply);
  return credentials_in_json(reply.body, source);
}

HttpReply CredentialServices::ask(HttpRequest request, int attempts) const {
  request.timeout = std::min(request.timeout, config_.options().timeout);
  for (Backoff backoff(std::min(attempts, config_.max_attempts()), stop_);;) {
    HttpReply reply = http_.exchange(request, stop_);
    if (!may_pass(reply) || !backoff.wait()) return reply;
  }
}

Credentials credentials_in_json(const std::string& text, const std::string& source) {
  const Json reply = json::check(text).flaw ? Json() : Json::from_checked(text);
  return credentials_in([&](const char* name) { return reply[name].text(); }, source);
}

}  // namespace singerlake
