#include "singerlake/s3/credential_chain.hpp"

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/subprocess.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time_parser.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/json/value.hpp"
#include "singerlake/s3/backoff.hpp"
#include "singerlake/s3/signer.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {
namespace {

// `field` gives a reply's value by name. Nothing of the reply is quoted in an error.
Credentials credentials_in(const std::function<std::string(const char*)>& field,
                           const std::string& source) {
  const auto expires = parse_time(field("Expiration"), TimeZone());
  Credentials found{field("AccessKeyId"), field("SecretAccessKey"),
                    field("SessionToken").empty() ? field("Token") : field("SessionToken"),
                    expires ? std::optional(expires->instant) : std::nullopt, source};
  if (found.key_id.empty() || found.secret.empty()) {
    throw Error(ErrorKind::io, source + " gave no AccessKeyId and SecretAccessKey");
  }
  return found;
}

Credentials credentials_in_json(const std::string& text, const std::string& source) {
  const Json reply = json::check(text).flaw ? Json() : Json::from_checked(text);
  return credentials_in([&](const char* name) { return reply[name].text(); }, source);
}

std::string token_in_file(const std::string& path) {
  try {
    return std::string(trimmed(read_whole_file(path)));
  } catch (const Error& error) {
    throw error.at({"the token file " + path});
  }
}

class Chain {
 public:
  Chain(const AwsConfig& config, Http& http, std::stop_token stop)
      : config_(config), http_(http), stop_(std::move(stop)) {}

  Credentials find() const {
    for (const auto source : {&Chain::environment, &Chain::profile, &Chain::web_identity,
                              &Chain::container, &Chain::instance}) {
      if (auto found = (this->*source)()) return std::move(*found);
    }
    return {};
  }

 private:
  using Found = std::optional<Credentials>;

  static Found fixed(Credentials given) {
    if (given.key_id.empty() && given.secret.empty()) return std::nullopt;
    if (!given.key_id.empty() && !given.secret.empty()) return given;
    throw Error(ErrorKind::usage, given.source + " has only half of an AWS access key")
        .with_remedy("Give both its id and its secret");
  }

  Found environment() const {
    if (!config_.options().profile.empty()) return std::nullopt;  // As with `aws --profile`.
    return fixed({config_.variable("AWS_ACCESS_KEY_ID"), config_.variable("AWS_SECRET_ACCESS_KEY"),
                  config_.variable("AWS_SESSION_TOKEN"), std::nullopt, "the environment"});
  }

  Found profile() const {
    const std::string source = "the profile '" + config_.profile_name() + "'";
    const auto value = [this](const char* key) { return config_.in_profile(key); };
    if (!value("web_identity_token_file").empty()) {
      return assume_role(value("role_arn"), value("web_identity_token_file"),
                         value("role_session_name"));
    }
    if (!value("role_arn").empty() || !value("sso_account_id").empty()) {
      throw Error(ErrorKind::usage, source + " assumes a role or signs in by SSO, which we cannot")
          .with_remedy(
              "Use another profile with: credential_process = aws configure "
              "export-credentials --format process --profile " +
              config_.profile_name());
    }
    auto keys = fixed({value("aws_access_key_id"), value("aws_secret_access_key"),
                       value("aws_session_token"), std::nullopt, source});
    if (keys || value("credential_process").empty()) return keys;

    const std::string process = "the credential_process of " + source;
    try {
      return credentials_in_json(output_of(split_words(value("credential_process")), stop_), "it");
    } catch (const Error& error) {
      throw error.at({process}).with_remedy("Run it by hand to see what it says");
    }
  }

  Found web_identity() const {
    const std::string token_file = config_.variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    if (token_file.empty()) return std::nullopt;
    return assume_role(config_.variable("AWS_ROLE_ARN"), token_file,
                       config_.variable("AWS_ROLE_SESSION_NAME"));
  }

  Credentials assume_role(const std::string& role, const std::string& token_file,
                          const std::string& session) const {
    const std::string token = token_in_file(token_file);
    Query form{{"Action", "AssumeRoleWithWebIdentity"},
               {"RoleSessionName", session.empty() ? "singerlake" : session},
               {"Version", "2011-06-15"},
               {"WebIdentityToken", token}};
    if (!role.empty()) form["RoleArn"] = role;
    const HttpReply reply =
        ask({.method = "POST", .url = sts_url(config_), .form = to_query_string(form)});
    const Xml xml(reply.body);
    if (!reply.is_ok()) {
      throw refusal("STS", reply)
          .with_remedy(without_secret(fmt::format("Check the role and its trust policy ({}: {})",
                                                  xml.text_of("Code"), xml.text_of("Message")),
                                      token));
    }
    return credentials_in([&](const char* name) { return xml.text_of(name); }, "web identity");
  }

  Found container() const {
    HttpRequest request{.url = container_url(config_), .avoids_proxy = true};
    if (request.url.empty()) return std::nullopt;
    const std::string token_file = config_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const std::string token = token_file.empty()
                                  ? config_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")
                                  : token_in_file(token_file);
    if (!token.empty()) request.headers["authorization"] = token;
    return credentials_from(request, "the container's endpoint");
  }

  Found instance() const {
    const std::string service = instance_url(config_);
    if (service.empty()) return std::nullopt;
    // Off EC2 nothing answers, and a public bucket should not have to wait long for that.
    const HttpReply session = ask({.method = "PUT",
                                   .url = service + "/latest/api/token",
                                   .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "300"}},
                                   .patience = std::chrono::seconds(1),
                                   .avoids_proxy = true},
                                  2);
    if (!session.is_ok()) return std::nullopt;

    HttpRequest request{.url = service + "/latest/meta-data/iam/security-credentials/",
                        .headers = {{"x-aws-ec2-metadata-token", session.body}},
                        .avoids_proxy = true};
    const HttpReply role = ask(request);
    if (role.status == 404) return std::nullopt;
    if (!role.is_ok()) throw refusal("the instance's metadata service", role);
    request.url += uri_encode(trimmed(role.body), "+=,@");
    return credentials_from(request, "the instance's metadata service");
  }

  Credentials credentials_from(const HttpRequest& request, const std::string& source) const {
    const HttpReply reply = ask(request);
    if (!reply.is_ok()) throw refusal(source, reply);
    return credentials_in_json(reply.body, source);
  }

  HttpReply ask(HttpRequest request, int attempts = 5) const {
    request.patience = std::min(request.patience, config_.options().timeout);
    for (Backoff backoff(std::min(attempts, config_.max_attempts()), stop_);;) {
      HttpReply reply = http_.exchange(request, stop_);
      if (!may_pass(reply) || !backoff.wait()) return reply;
    }
  }

  static Error refusal(const std::string& source, const HttpReply& reply) {
    return {ErrorKind::io, fmt::format("cannot get AWS credentials from {}: {}", source,
                                       reply.failure.empty() ? fmt::format("HTTP {}", reply.status)
                                                             : reply.failure)};
  }

  const AwsConfig& config_;
  Http& http_;
  std::stop_token stop_;
};

// The hosts to which AWS's SDKs will send a container's token unencrypted.
bool is_local_http(std::string_view url) {
  if (!url.starts_with("http://")) return false;
  url.remove_prefix(std::string_view("http://").size());
  std::string_view host = url.substr(0, url.find('/'));
  const std::size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && is_all_digits(host.substr(colon + 1)))
    host = host.substr(0, colon);
  return is_one_of(host,
                   {"localhost", "[::1]", "169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"}) ||
         (host.starts_with("127.") &&
          host.find_first_not_of("0123456789.") == std::string_view::npos);
}

}  // namespace

Credentials find_credentials(const AwsConfig& config, Http& http, const std::stop_token& stop) {
  return Chain(config, http, stop).find();
}

std::string sts_url(const AwsConfig& config) {
  const std::string endpoint = config.endpoint_url("STS");
  return (endpoint.empty() ? "https://" + aws_host("sts", config.region()) : endpoint) + '/';
}

std::string container_url(const AwsConfig& config) {
  const std::string path = config.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  std::string url = path.empty() ? config.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                 : "http://169.254.170.2" + path;
  if (url.empty() || url.starts_with("https://") || is_local_http(url)) return url;
  throw Error(ErrorKind::usage,
              "the address in AWS_CONTAINER_CREDENTIALS_* must use https, or be on this machine");
}

std::string instance_url(const AwsConfig& config) {
  if (equals_ignoring_case(config.variable("AWS_EC2_METADATA_DISABLED"), "true")) return {};
  std::string url = config.variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  while (url.ends_with('/')) url.pop_back();
  if (!url.empty()) return url;
  return equals_ignoring_case(config.variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"), "ipv6")
             ? "http://[fd00:ec2::254]"
             : "http://169.254.169.254";
}

}  // namespace singerlake
