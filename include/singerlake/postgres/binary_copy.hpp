#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <endian.h>

#include "singerlake/columns/cells.hpp"

namespace singerlake::postgres {

// The binary format of COPY. It spares the server the parsing of numbers and times, and has no
// escapes to get wrong. But the server cannot tell if a cell is of the wrong type, so whoever sends
// it must know the table's types, and hold a lock that keeps them from changing.
constexpr std::string_view copy_header("PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0", 19);
constexpr std::string_view copy_trailer = "\xFF\xFF";

// Returns the type of a column in pg_attribute, or nullopt if we cannot write its binary form.
std::optional<CellType> cell_type_of(std::uint32_t type_oid, std::int32_t type_modifier);

// Appends rows to a string.
class BinaryCopyWriter : public CellWriter {
 public:
  // `out` must outlive the writer.
  explicit BinaryCopyWriter(std::string& out) : out_(out) {}

  void begin_row(std::size_t cell_count) { put<std::int16_t>(cell_count); }

  void null() override { put<std::int32_t>(-1); }
  void integer(ValueType type, std::int64_t value) override;
  void floating(ValueType type, double value) override;
  void decimal(const Decimal& value) override;
  void bytes(ValueType type, std::string_view value) override;
  void begin_array(ValueType item_type, std::span<const std::size_t> lengths) override;
  void end_array() override;

 private:
  template <typename Integer>
  void put(auto value) {
    const std::uint64_t big_endian = htobe64(static_cast<std::uint64_t>(value));
    out_.append(reinterpret_cast<const char*>(&big_endian) + 8 - sizeof(Integer), sizeof(Integer));
  }
  template <typename Integer>
  void put_cell(auto value) {
    put<std::int32_t>(sizeof(Integer));
    put<Integer>(value);
  }

  std::string& out_;
  std::size_t array_start_ = 0;
};

}  // namespace singerlake::postgres
