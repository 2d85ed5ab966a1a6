#include "singerlake/s3/credential_endpoints.hpp"

#include <fmt/core.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/s3/partition.hpp"

namespace singerlake {
namespace {

// "legacy" only applies to the regions that existed before STS became regional.
bool wants_global_sts(const AwsConfig& config) {
  if (config.configured_region() == "aws-global") return true;
  return config.value_of("sts_regional_endpoints") == "legacy" &&
         is_one_of(config.region(),
                   {"us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1",
                    "eu-west-1", "eu-west-2", "eu-west-3", "eu-central-1", "eu-north-1",
                    "ap-south-1", "ap-southeast-1", "ap-southeast-2", "ap-northeast-1"});
}

// The container's token may travel unencrypted only to this machine, or to the ECS or EKS agent.
bool may_receive_token(const HttpUrl& url) {
  return url.scheme == "https" || url.is_loopback() ||
         is_one_of(url.host, {"169.254.170.2", "169.254.170.23", "[fd00:ec2::23]"});
}

}  // namespace

std::string sts_url(const AwsConfig& config) {
  if (const auto url = config.endpoint_url("sts")) {
    return fmt::format("{}://{}{}/", url->scheme, url->authority(), url->path);
  }
  const Partition partition = partition_of(config.region());
  const bool is_dual_stack = config.is_true("use_dualstack_endpoint");
  // In GovCloud, the ordinary IPv4 host is the FIPS one.
  const bool is_fips =
      config.uses_fips() && (is_dual_stack || partition.region_prefix != "us-gov-");
  if (!is_fips && !is_dual_stack && wants_global_sts(config)) return "https://sts.amazonaws.com/";
  return fmt::format("https://sts{}.{}.{}/", is_fips ? "-fips" : "", config.region(),
                     is_dual_stack ? partition.dual_stack_domain : partition.domain);
}

std::string container_url(const AwsConfig& config) {
  const std::string path = config.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  std::string text = path.empty() ? config.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                  : "http://169.254.170.2" + path;
  const auto url = HttpUrl::parse(text);
  if (text.empty() || (url && may_receive_token(*url))) return text;
  throw Error(ErrorKind::usage,
              "the address in AWS_CONTAINER_CREDENTIALS_* must use https, or be on this machine");
}

std::string instance_url(const AwsConfig& config) {
  if (equals_ignoring_case(config.variable("AWS_EC2_METADATA_DISABLED"), "true")) return {};
  std::string url = config.value_of("ec2_metadata_service_endpoint");
  while (url.ends_with('/')) url.pop_back();
  if (!url.empty()) return url;
  const std::string mode = to_lower(config.value_of("ec2_metadata_service_endpoint_mode"));
  const bool is_ipv6 = mode.empty() ? config.is_true("imds_use_ipv6") : mode == "ipv6";
  return is_ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
}

}  // namespace singerlake
