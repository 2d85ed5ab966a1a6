#include "singerlake/s3/aws_config.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/file.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

std::string first_set(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? std::string() : *found;
}

bool is_there(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

// "[ profile  "dev" ]" gives "profile dev".
std::string title_of(std::string_view line) {
  std::string title;
  for (const char c : trimmed(line.substr(1, line.find(']') - 1))) {
    if (c != '"' && c != '\'' && (c != ' ' || !title.ends_with(' '))) title += c;
  }
  return title;
}

}  // namespace

AwsConfig::AwsConfig(S3Options options, Environment environment)
    : options_(std::move(options)), environment_(std::move(environment)) {
  const std::string named = first_set({options_.profile, variable("AWS_PROFILE")});
  profile_name_ = first_set({named, "default"});

  const std::string folder = variable("HOME") + "/.aws/";
  const std::string config =
      expand_home(first_set({variable("AWS_CONFIG_FILE"), folder + "config"}));
  const std::string keys =
      expand_home(first_set({variable("AWS_SHARED_CREDENTIALS_FILE"), folder + "credentials"}));
  std::vector<std::string> titles{"profile " + profile_name_};
  if (profile_name_ == "default") titles.push_back(profile_name_);
  const bool in_config = read_section(config, titles);
  if (!read_section(keys, {profile_name_}) && !in_config && profile_name_ != "default") {
    throw Error(ErrorKind::usage,
                fmt::format("the AWS profile '{}' is in neither {} nor {}", named, config, keys))
        .with_remedy("Check s3_profile and AWS_PROFILE");
  }
}

std::string AwsConfig::variable(const std::string& name) const {
  return std::string(trimmed(environment_(name).value_or("")));
}

std::string AwsConfig::in_profile(const std::string& key) const {
  const auto known = profile_.find(key);
  return known == profile_.end() ? std::string() : known->second;
}

std::string AwsConfig::region() const {
  std::string region =
      first_set({options_.region, variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"),
                 in_profile("region"), "us-east-1"});
  if (is_region_name(region)) return region;
  throw Error(ErrorKind::usage, "'" + excerpt(region) + "' is not the name of a region")
      .with_remedy("Set s3_region to one such as eu-west-1");
}

std::string AwsConfig::endpoint_url(const std::string& service) const {
  std::string url = first_set({service == "S3" ? options_.endpoint_url : "",
                               variable("AWS_ENDPOINT_URL_" + service),
                               variable("AWS_ENDPOINT_URL"), in_profile("endpoint_url")});
  if (url.empty()) return url;
  while (url.ends_with('/')) url.pop_back();
  // It is not quoted, since what is wrong with it may be a password.
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of("@?# \\") != std::string::npos) {
    throw Error(ErrorKind::usage, "the endpoint of " + service + " must be http[s]://HOST[:PORT]")
        .with_remedy("Check s3_endpoint_url and AWS_ENDPOINT_URL; credentials do not go there");
  }
  return url;
}

// The path that libcurl was built with is wrong once a wheel carries it to another system.
std::string AwsConfig::ca_bundle() const {
  const std::string chosen = first_set({variable("AWS_CA_BUNDLE"), in_profile("ca_bundle"),
                                        variable("SSL_CERT_FILE"), variable("CURL_CA_BUNDLE")});
  if (!chosen.empty()) return expand_home(chosen);
  for (const char* usual :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (is_there(usual)) return usual;
  }
  return {};
}

int AwsConfig::max_attempts() const {
  const std::string text =
      first_set({variable("AWS_MAX_ATTEMPTS"), in_profile("max_attempts"), "10"});
  const std::uint64_t count = is_all_digits(text) ? parse_size(text).value_or(0) : 0;
  if (count == 0) throw Error(ErrorKind::usage, "AWS_MAX_ATTEMPTS must be a whole number above 0");
  return static_cast<int>(std::min<std::uint64_t>(count, 1'000'000));
}

bool AwsConfig::read_section(const std::string& path, const std::vector<std::string>& titles) {
  if (!is_there(path)) return false;
  std::string text;
  try {
    text = read_whole_file(path);
  } catch (const Error& error) {
    throw error.at({path});
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

  bool is_found = false;
  bool is_within = false;
  std::string parent;  // A key with no value, to which the lines that are indented further belong.
  std::size_t parent_indent = 0;
  for (const std::string_view whole_line : split(text, '\n')) {
    const std::string_view line = trimmed(whole_line);
    if (line.starts_with('[')) {
      is_within = std::ranges::find(titles, title_of(line)) != titles.end();
      is_found |= is_within;
      parent.clear();
    }
    const std::size_t equals = line.find('=');
    if (!is_within || equals == std::string_view::npos || line.find_first_of("#;[") == 0) continue;

    const std::size_t indent = line.data() - whole_line.data();
    const std::string key = to_lower(trimmed(line.substr(0, equals)));
    const std::string_view value = trimmed(line.substr(equals + 1));
    if (indent <= parent_indent) parent.clear();
    if (value.empty() && parent.empty()) {
      parent = key + '.';
      parent_indent = indent;
    } else {
      profile_[parent + key] = value;
    }
  }
  return is_found;
}

bool is_region_name(std::string_view text) {
  return !text.empty() && text.size() < 64 &&
         std::ranges::all_of(
             text, [](char c) { return is_letter_or_digit(c) || c == '-' || c == '_'; });
}

std::string aws_host(std::string_view service, std::string_view region) {
  return fmt::format("{}.{}.amazonaws.com{}", service, region,
                     region.starts_with("cn-") ? ".cn" : "");
}

}  // namespace singerlake
