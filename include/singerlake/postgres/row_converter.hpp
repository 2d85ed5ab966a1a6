#pragma once

#include <cstdint>
#include <string>

#include "singerlake/base/time/instant.hpp"
#include "singerlake/columns/utc_offsets.hpp"
#include "singerlake/postgres/batch.hpp"

namespace singerlake::postgres {

// Turns records into rows of binary COPY data. Any thread may use it.
class RowConverter {
 public:
  RowConverter(UtcOffsets zone, const LoadOptions& options)
      : zone_(std::move(zone)), options_(options) {}

  // Converts all records of the segment, in the format that its version has now.
  void convert(Segment& segment) const;

 private:
  UtcOffsets zone_;
  const LoadOptions& options_;
  Instant started_ = Instant::now();
};

// Names a record for a message: "stream 'orders', key id=7".
std::string describe(const Segment& segment, const Record& record);

}  // namespace singerlake::postgres
