#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/bytes.hpp"
#include "singerlake/columns/arrow_metadata.hpp"
#include "singerlake/columns/arrow_row.hpp"

namespace singerlake {

// Writes rows as one Arrow IPC file. It holds back only about 1 MiB, which makes one record batch.
class ArrowFileWriter {
 public:
  // The arguments must outlive the writer. The columns come from exact_columns_for().
  ArrowFileWriter(std::span<const Column> columns, ByteSink& file);

  // Takes one row of an ArrowRowWriter off the front of `rows`.
  void take_row(std::string_view& rows);
  void finish();

 private:
  // One column of the current record batch.
  struct Array {
    ValueType type;
    std::size_t width;  // As arrow_width_of() gives it.
    std::int64_t length = 0;
    std::int64_t null_count = 0;
    GrowingBytes validity;
    GrowingBytes offsets;  // Only text has these.
    GrowingBytes values;

    // Takes the cell at `at` for this row, and returns the start of the next cell.
    const char* take(const char* at, std::int64_t row);
    void add_nulls_until(std::int64_t row);
    void clear();
  };

  void write_record_batch();
  void write_message(const std::string& metadata);
  void write_padded(std::string_view bytes);
  void flush();

  std::span<const Column> columns_;
  ByteSink& file_;
  std::vector<Array> arrays_;
  std::size_t least_row_size_ = 0;
  std::int64_t rows_ = 0;  // This and batch_size_ are of the current record batch.
  std::size_t batch_size_ = 0;
  std::vector<arrow::Block> blocks_;
  std::string unwritten_;
  std::int64_t file_size_ = 0;  // It includes unwritten_.
};

}  // namespace singerlake
