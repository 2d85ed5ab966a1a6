#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "singerlake/lake/chunk_reader.hpp"
#include "singerlake/replay/load/load_request.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// Makes RECORD lines into the rows of a batch file. Targets load those without the processing that
// they give a RECORD, so a row brings the envelope's time and table version with it, and has its
// date-times as that processing would leave them.
class BatchRowMaker {
 public:
  // The arguments must outlive this.
  BatchRowMaker(const ReplayOptions& options, const Foresight& foresight)
      : options_(options), foresight_(foresight) {}

  // Valid until the next call.
  std::string_view row_of(const TimedMessage& message, std::string_view line);

 private:
  void append_value(std::string_view name, std::string_view value);

  const ReplayOptions& options_;
  const Foresight& foresight_;
  const SchemaMessage* version_ = nullptr;
  std::vector<std::string> date_times_;  // These two are for that version.
  std::vector<std::string> keys_;
  std::string row_;
  std::string name_scratch_;
  std::string value_scratch_;
};

std::vector<std::string> date_time_properties(const Json& schema);

}  // namespace singerlake
