#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Turns RECORD lines into the rows of a batch file. Targets load those rows without the processing
// that they apply to a RECORD. So the encoder adds the message's time and table version to each
// row, and normalizes date-times as the target would have.
class BatchRowEncoder : public RowEncoder {
 public:
  using NamesByStream = std::map<const Stream*, std::vector<std::string>>;

  // `merged_date_times` names the date-time columns of the streams whose schema is merged. The
  // arguments must outlive the encoder.
  BatchRowEncoder(const Transform& transform, const NamesByStream& merged_date_times)
      : transform_(transform), merged_date_times_(merged_date_times) {}

  std::string_view encode(const TimedMessage& message, std::string_view line) override;

 private:
  void append_value(std::string_view name, std::string_view value);

  const Transform& transform_;
  const NamesByStream& merged_date_times_;
  const SchemaMessage* version_ = nullptr;
  std::vector<std::string> date_times_;  // This and keys_ belong to version_.
  std::vector<std::string> keys_;
  std::string row_;
  std::string name_scratch_;
  std::string value_scratch_;
};

}  // namespace singerlake
