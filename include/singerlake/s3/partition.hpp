#pragma once

#include <string_view>

namespace singerlake {

// A group of AWS regions that has accounts and DNS names of its own, such as China's.
struct Partition {
  std::string_view region_prefix;
  std::string_view domain;
  std::string_view dual_stack_domain;  // S3 does not use this one, but STS does.
};

// A region that is not known is taken to be in the commercial partition, amazonaws.com.
Partition partition_of(std::string_view region);

}  // namespace singerlake
