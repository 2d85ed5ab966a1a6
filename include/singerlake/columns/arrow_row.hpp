// The form in which a record waits between the worker that converts it and the one that writes its
// Arrow file. Records are merged in between, so this form is by row, whereas Arrow's is by column.
//
// A row is one cell for each column. A cell is the byte 0 for a null, or else the byte 1 and the
// value as Arrow stores it. Text has its size in front, in four bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "singerlake/columns/cells.hpp"

namespace singerlake {

// Returns the size of a value in a row, or 0 for text.
std::size_t arrow_width_of(const ColumnType& type);

// Like a std::string, but an append is inlined. Most of the work on a cell is one or two of them.
class GrowingBytes {
 public:
  std::string_view view() const { return {bytes_.data(), size_}; }
  std::size_t size() const { return size_; }
  char& back() { return bytes_[size_ - 1]; }
  void clear() { size_ = 0; }

  [[gnu::always_inline]] void append(const void* from, std::size_t count) {
    if (size_ + count > bytes_.size()) bytes_.resize(size_ + count + (size_ / 2));
    std::memcpy(bytes_.data() + size_, from, count);
    size_ += count;
  }
  [[gnu::always_inline]] void append(auto value) { append(&value, sizeof value); }
  // Appends zeros. `size` must not be less than size().
  void pad_to(std::size_t size) {
    if (size > bytes_.size()) bytes_.resize(size + (size_ / 2));
    std::memset(bytes_.data() + size_, 0, size - size_);
    size_ = size;
  }

 private:
  std::string bytes_;
  std::size_t size_ = 0;
};

// Appends cells to a row. For one thread.
class ArrowRowWriter final : private CellWriter {
 public:
  // `row` must outlive the writer.
  explicit ArrowRowWriter(GrowingBytes& row) : row_(row), converter_(*this, utc_, false) {}

  // `value` is checked JSON, and `column` comes from exact_columns_for(). After a misfit, the row
  // is of no use.
  std::optional<Misfit> add(std::string_view value, const Column& column);
  void add_nulls(std::size_t count) { row_.pad_to(row_.size() + count); }
  void add_timestamp(std::int64_t microseconds) { integer(ValueType::timestamp, microseconds); }

 private:
  std::optional<Misfit> add_text(std::string_view value, ValueType type);
  std::optional<Misfit> add_json(std::string_view value);
  template <typename Value>
  void add_fixed(Value value);

  void null() override { row_.append('\0'); }
  void integer(ValueType type, std::int64_t value) override;
  void floating(ValueType type, double value) override;
  void decimal(const Decimal& value) override;
  void bytes(ValueType type, std::string_view value) override;
  void begin_array(ValueType item_type, std::span<const std::size_t> lengths) override;
  void end_array() override {}

  GrowingBytes& row_;
  const UtcOffsets utc_;
  CellConverter converter_;
  std::int64_t scale_ = 0;  // Of the current column.
  bool has_non_finite_decimal_ = false;
  std::string scratch_;
};

}  // namespace singerlake
