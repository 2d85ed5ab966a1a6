#include "singerlake/s3/credential_chain.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "singerlake/base/error.hpp"
#include "singerlake/s3/credential_services.hpp"
#include "singerlake/s3/subprocess.hpp"

namespace singerlake {
namespace {

class Chain {
 public:
  Chain(const AwsConfig& config, Http& http, const std::stop_token& stop)
      : config_(config), profile_(config.profile()), services_(config, http, stop), stop_(stop) {}

  Credentials find() const {
    for (const auto source :
         {&Chain::environment, &Chain::assumed_role, &Chain::web_identity, &Chain::single_sign_on,
          &Chain::credentials_file, &Chain::console_login, &Chain::process, &Chain::config_file,
          &Chain::ec2_tools_file, &Chain::boto_file, &Chain::container, &Chain::instance}) {
      if (auto found = (this->*source)()) return std::move(*found);
    }
    return {};
  }

 private:
  using Found = std::optional<Credentials>;

  Found environment() const {
    if (ignores_environment()) return std::nullopt;
    return access_key(
        config_.variable("AWS_ACCESS_KEY_ID"), config_.variable("AWS_SECRET_ACCESS_KEY"),
        first_set({config_.variable("AWS_SECURITY_TOKEN"), config_.variable("AWS_SESSION_TOKEN")}),
        "the environment");
  }

  Found assumed_role() const {
    if (!config_.in_profile("web_identity_token_file").empty()) return std::nullopt;
    return refuse_if_set({"role_arn"}, "assumes a role");
  }

  // Each of the three values may come from the environment or from the profile.
  Found web_identity() const {
    const auto value = [this](const char* key) {
      return ignores_environment() ? config_.in_profile(key) : config_.value_of(key);
    };
    const std::string token_file = value("web_identity_token_file");
    if (token_file.empty()) return std::nullopt;
    return services_.from_web_identity(
        token_file, first_set({value("role_arn"), config_.in_profile("role_arn")}),
        value("role_session_name"));
  }

  // An sso_session alone only gives a bearer token, which S3 does not use.
  Found single_sign_on() const {
    return refuse_if_set({"sso_account_id", "sso_role_name"}, "signs in by SSO");
  }

  Found credentials_file() const { return access_key_in(profile_.in_credentials_file); }

  Found console_login() const {
    return refuse_if_set({"login_session"}, "signs in by 'aws login'");
  }

  Found process() const {
    const std::string command = config_.in_profile("credential_process");
    if (command.empty()) return std::nullopt;
    const std::string source = "the credential_process of " + profile_title();
    try {
      Credentials found = credentials_in_json(output_of(split_words(command), stop_), "it");
      found.source = source;
      return found;
    } catch (const Error& error) {
      throw error.at({source}).with_remedy("Run it by hand to see what it says");
    }
  }

  Found config_file() const {
    if (auto found = access_key_in(profile_.in_config_file)) return found;
    return access_key_in(profile_.merged, profile_title());  // Refuses a secret that has no id.
  }

  // The file of the retired EC2 command-line tools, which has no sections.
  Found ec2_tools_file() const {
    const std::string path =
        expand_path(config_.variable("AWS_CREDENTIAL_FILE"), config_.variables());
    const IniSection keys = parse_ini("[keys]\n" + read_aws_file(path).value_or(""), path).front();
    return access_key(keys["awsaccesskeyid"], keys["awssecretkey"], "", path);
  }

  // The files of boto 2. gsutil uses them too, so they may exist and be none of our business.
  Found boto_file() const {
    const auto paths = config_.variables().contains("BOTO_CONFIG")
                           ? std::vector<std::string>{config_.variable("BOTO_CONFIG")}
                           : std::vector<std::string>{"/etc/boto.cfg", "~/.boto"};
    for (const std::string& given : paths) {
      const std::string path = expand_path(given, config_.variables());
      if (::access(path.c_str(), R_OK) != 0) continue;
      const auto sections = parse_ini(read_aws_file(path).value_or(""), path);
      const auto keys = std::ranges::find(sections, "Credentials", &IniSection::title);
      if (keys == sections.end() || (*keys)["aws_access_key_id"].empty()) continue;
      return access_key((*keys)["aws_access_key_id"], (*keys)["aws_secret_access_key"], "", path);
    }
    return std::nullopt;
  }

  Found container() const { return services_.from_container(); }
  Found instance() const { return services_.from_instance(); }

  // A profile that is named in our own setting outranks the variables, as with `aws --profile`.
  bool ignores_environment() const { return !config_.options().profile.empty(); }
  std::string profile_title() const { return "the profile '" + profile_.name + "'"; }

  Found refuse_if_set(std::initializer_list<const char*> keys, std::string_view method) const {
    for (const char* key : keys) {
      if (config_.in_profile(key).empty()) continue;
      throw Error(ErrorKind::usage, fmt::format("{} {} (it has {}), which is not supported",
                                                profile_title(), method, key))
          .with_remedy(
              "Let the AWS CLI do that: add another profile, select it with s3_profile, and give "
              "it "
              "the line 'credential_process = aws configure export-credentials --format process "
              "--profile " +
              profile_.name + "'");
    }
    return std::nullopt;
  }

  // The secret and the token come from the file that has the id, so that the parts of two keys are
  // never mixed. Only if that file has no secret may the other file complete the key.
  Found access_key_in(const IniSection& file) const {
    if (file["aws_access_key_id"].empty()) return std::nullopt;
    return access_key_in(file["aws_secret_access_key"].empty() ? profile_.merged : file,
                         profile_title());
  }

  static Found access_key_in(const IniSection& keys, const std::string& source) {
    return access_key(keys["aws_access_key_id"], keys["aws_secret_access_key"],
                      first_set({keys["aws_security_token"], keys["aws_session_token"]}), source);
  }

  static Found access_key(const std::string& id, const std::string& secret,
                          const std::string& token, const std::string& source) {
    if (id.empty() && secret.empty()) return std::nullopt;
    if (!id.empty() && !secret.empty()) return Credentials{id, secret, token, std::nullopt, source};
    throw Error(ErrorKind::usage, source + " has only half of an AWS access key")
        .with_remedy("Give both the access key id and the secret access key, or neither");
  }

  const AwsConfig& config_;
  const SharedProfile& profile_;
  CredentialServices services_;
  std::stop_token stop_;
};

}  // namespace

Credentials find_credentials(const AwsConfig& config, Http& http, const std::stop_token& stop) {
  return Chain(config, http, stop).find();
}

}  // namespace singerlake
