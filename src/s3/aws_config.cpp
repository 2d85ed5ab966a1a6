#include "singerlake/s3/aws_config.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "singerlake/base/environment.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

// "fips-us-east-1" and "us-east-1-fips" are old ways to ask for FIPS in us-east-1.
std::string without_fips(std::string region) {
  for (const std::string_view mark : {"fips-", "-fips"}) {
    if (const std::size_t at = region.find(mark); at != std::string::npos) {
      region.erase(at, mark.size());
    }
  }
  return region;
}

}  // namespace

AwsConfig::AwsConfig(S3Options options, Variables variables)
    : options_(std::move(options)),
      variables_(std::move(variables)),
      profile_(SharedProfile::load(options_.profile, variables_)) {}

std::vector<std::string> AwsConfig::warnings() const {
  std::vector<std::string> all = profile_.warnings;
  if (options_.region.empty() &&
      !is_one_of(variable("AWS_DEFAULT_REGION"), {"", configured_region()})) {
    all.push_back(fmt::format(
        "using the region {} from AWS_REGION, although AWS_DEFAULT_REGION names another, which "
        "boto3 would use. Unset one of them, or set s3_region",
        configured_region()));
  }
  return all;
}

std::string AwsConfig::variable(const std::string& name) const {
  const auto known = variables_.find(name);
  return known == variables_.end() ? std::string() : std::string(trimmed(known->second));
}

std::string AwsConfig::value_of(const std::string& key) const {
  const std::string name = "AWS_" + to_upper(key);
  return variables_.contains(name) ? variable(name) : in_profile(key);
}

bool AwsConfig::is_true(const std::string& key) const {
  return equals_ignoring_case(value_of(key), "true");
}

std::optional<int> AwsConfig::count_of(const std::string& key) const {
  const std::string name = "AWS_" + to_upper(key);
  const std::string text = variable(name).empty() ? in_profile(key) : variable(name);
  if (text.empty()) return std::nullopt;
  const std::uint64_t count = is_all_digits(text) ? parse_size(text).value_or(0) : 0;
  if (count > 0) return static_cast<int>(std::min<std::uint64_t>(count, 1'000'000));
  throw Error(
      ErrorKind::usage,
      fmt::format("{}, or {} in the AWS profile, must be a whole number above 0", name, key));
}

std::string AwsConfig::configured_region() const {
  std::string region =
      first_set({options_.region, variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")});
  if (region.empty()) region = first_set({in_profile("region"), "us-east-1"});
  if (is_region_name(region)) return region;
  throw Error(ErrorKind::usage, "'" + excerpt(region) + "' is not the name of a region")
      .with_remedy("Set s3_region to a name such as eu-west-1");
}

std::string AwsConfig::region() const {
  const std::string region = without_fips(configured_region());
  return region == "aws-global" ? "us-east-1" : region;
}

bool AwsConfig::uses_fips() const {
  return without_fips(configured_region()) != configured_region() || is_true("use_fips_endpoint");
}

std::optional<HttpUrl> AwsConfig::endpoint_url(const std::string& service) const {
  const std::string text = endpoint_text(service);
  if (text.empty()) return std::nullopt;
  auto url = HttpUrl::parse(text);
  // The URL is not quoted, because the wrong part of it may be a password.
  if (!url || url->has_extras) {
    throw Error(ErrorKind::usage,
                "the endpoint of " + to_upper(service) + " must be http[s]://HOST[:PORT]")
        .with_remedy(
            "Check s3_endpoint_url, AWS_ENDPOINT_URL and the profile's endpoint_url. Credentials "
            "do not belong in the URL");
  }
  while (url->path.ends_with('/')) url->path.pop_back();
  return url;
}

// Each place is only consulted if those before it are empty, since consulting it may throw.
std::string AwsConfig::endpoint_text(const std::string& service) const {
  if (service == "s3" && !options_.endpoint_url.empty()) return options_.endpoint_url;
  if (is_true("ignore_configured_endpoint_urls")) return {};
  std::string text =
      first_set({variable("AWS_ENDPOINT_URL_" + to_upper(service)), variable("AWS_ENDPOINT_URL")});
  if (text.empty()) text = profile_.services()[service + ".endpoint_url"];
  return text.empty() ? in_profile("endpoint_url") : text;
}

std::string AwsConfig::ca_bundle() const {
  std::string chosen = variable("AWS_CA_BUNDLE");
  if (chosen.empty()) {
    chosen = first_set({in_profile("ca_bundle"), variable("REQUESTS_CA_BUNDLE"),
                        variable("SSL_CERT_FILE"), variable("CURL_CA_BUNDLE")});
  }
  if (!chosen.empty()) return expand_home(chosen);
  // The path that libcurl was built with is wrong once a wheel carries it to another system.
  for (const char* usual :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    std::error_code ignored;
    if (std::filesystem::exists(usual, ignored)) return usual;
  }
  return {};
}

bool is_region_name(std::string_view text) {
  return !text.empty() && text.size() < 64 &&
         std::ranges::all_of(
             text, [](char c) { return is_letter_or_digit(c) || c == '-' || c == '_'; });
}

}  // namespace singerlake
