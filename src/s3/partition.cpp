#include "singerlake/s3/partition.hpp"

#include <array>

namespace singerlake {

Partition partition_of(std::string_view region) {
  constexpr std::array<Partition, 7> others{{
      {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
      {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
      {"us-gov-", "amazonaws.com", "api.aws"},
      {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
      {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
      {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
      {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
  }};
  for (const Partition& partition : others) {
    if (region.starts_with(partition.region_prefix)) return partition;
  }
  return {"", "amazonaws.com", "api.aws"};
}

}  // namespace singerlake
