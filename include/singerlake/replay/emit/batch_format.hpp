#pragma once

#include <functional>
#include <memory>
#include <string>

#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/replay/emit/record_sink.hpp"
#include "singerlake/replay/options/options.hpp"

namespace singerlake {

// One format of batch file: how workers encode its rows, and how they make a file of them.
class BatchFormat {
 public:
  using FileWriter = std::function<void(const SpillBuffer& rows, ByteSink& file)>;

  virtual ~BatchFormat() = default;

  virtual std::string extension() const = 0;
  // Each pass calls this once, before its first row.
  virtual RowEncoderFactory row_encoder(const PlannedSchemas& schemas) = 0;
  // The result serves the current pass, and may outlive the format. Its rows are those of one
  // stream between two SCHEMA messages, each followed by a newline.
  virtual FileWriter file_writer() const = 0;
};

// The arguments must outlive the format and its encoders.
std::unique_ptr<BatchFormat> json_lines_format(const BatchOptions& batch,
                                               const Transform& transform);
std::unique_ptr<BatchFormat> arrow_format(const BatchOptions& batch, const Transform& transform);

}  // namespace singerlake
