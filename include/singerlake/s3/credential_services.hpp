#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "singerlake/s3/aws_config.hpp"
#include "singerlake/s3/credentials.hpp"
#include "singerlake/s3/http.hpp"

namespace singerlake {

// Fetches temporary credentials over HTTP. No error quotes a token or a secret.
class CredentialServices {
 public:
  // `config` and `http` must outlive this object.
  CredentialServices(const AwsConfig& config, Http& http, std::stop_token stop)
      : config_(config), http_(http), stop_(std::move(stop)) {}

  // `role` may be empty, which MinIO's STS allows.
  Credentials from_web_identity(const std::string& token_file, const std::string& role,
                                const std::string& session) const;
  // These two return nullopt if there is no such service, or if the instance has no role.
  std::optional<Credentials> from_container() const;
  std::optional<Credentials> from_instance() const;

 private:
  std::optional<Credentials> from_instance_role(HttpRequest request, int attempts) const;
  Credentials credentials_from(const HttpRequest& request, const std::string& source) const;
  HttpReply ask(HttpRequest request, int attempts = 5) const;

  const AwsConfig& config_;
  Http& http_;
  std::stop_token stop_;
};

// Parses the JSON that a credential_process, a container or an instance gives.
Credentials credentials_in_json(const std::string& text, const std::string& source);

}  // namespace singerlake
