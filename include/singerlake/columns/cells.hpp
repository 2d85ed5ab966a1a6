#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/columns/column.hpp"
#include "singerlake/columns/decimal.hpp"
#include "singerlake/columns/utc_offsets.hpp"

namespace singerlake {

// Receives typed values, one cell after another. An output format derives from this.
class CellWriter {
 public:
  virtual ~CellWriter() = default;

  virtual void null() = 0;
  // For a boolean (0 or 1), an integer, a timestamp (microseconds since 1970), a date (days since
  // 1970) or a time (microseconds since midnight).
  virtual void integer(ValueType type, std::int64_t value) = 0;
  virtual void floating(ValueType type, double value) = 0;
  virtual void decimal(const Decimal& value) = 0;
  // For text, JSON text, raw bytes, or the 16 bytes of a UUID.
  virtual void bytes(ValueType type, std::string_view value) = 0;
  // The items follow, row by row. `lengths` has one entry for each dimension, and none if the array
  // is empty.
  virtual void begin_array(ValueType item_type, std::span<const std::size_t> lengths) = 0;
  virtual void end_array() = 0;
};

// Why a value cannot be stored exactly.
struct Misfit {
  std::string_view reason;         // Completes "the value ...": "is not a number".
  std::optional<ValueType> wider;  // A wider type of number that would hold it.
};

// Turns JSON values into cells, as target-postgres 0.8.1 would store them, but never rounds or
// truncates one. For one thread.
class CellConverter {
 public:
  // A timestamp with an offset is moved to `zone`. If `replaces_nul`, U+FFFD stands in for NUL.
  // The arguments must outlive the converter.
  CellConverter(CellWriter& out, const UtcOffsets& zone, bool replaces_nul)
      : out_(out), zone_(zone), replaces_nul_(replaces_nul) {}

  // `value` is checked JSON. After a misfit, the writer has been given no cell, or part of one.
  std::optional<Misfit> convert(std::string_view value, const Column& column);

 private:
  std::optional<Misfit> convert_array(std::string_view value, const Column& column);
  std::optional<Misfit> convert_items(std::string_view array, std::size_t depth,
                                      const Column& column);
  std::optional<Misfit> convert_scalar(std::string_view value, const Column& column);
  std::optional<Misfit> convert_text(std::string_view value, const Column& column);
  std::optional<Misfit> convert_json(std::string_view value);
  std::optional<Misfit> convert_number(std::string_view text, const CellType& type);
  std::optional<Misfit> convert_time(std::string_view text, const CellType& type);
  std::optional<Misfit> convert_hex(std::string_view text, ValueType type);

  CellWriter& out_;
  const UtcOffsets& zone_;
  bool replaces_nul_;
  std::string unquoted_;
  std::string text_;
  std::vector<std::size_t> lengths_;
};

}  // namespace singerlake
