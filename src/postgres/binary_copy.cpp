#include "singerlake/postgres/binary_copy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "singerlake/base/assert.hpp"

namespace singerlake::postgres {
namespace {

struct BuiltInType {
  ValueType type;
  std::uint32_t oid;
  std::uint32_t array_oid;
};

// These numbers are the same in every version of PostgreSQL.
constexpr std::array<BuiltInType, 17> built_in_types{{
    {ValueType::text, 25, 1009},
    {ValueType::text, 1043, 0},  // varchar
    {ValueType::text, 1042, 0},  // char
    {ValueType::boolean, 16, 1000},
    {ValueType::smallint, 21, 1005},
    {ValueType::integer, 23, 1007},
    {ValueType::bigint, 20, 1016},
    {ValueType::numeric, 1700, 1231},
    {ValueType::timestamp, 1114, 1115},
    {ValueType::date, 1082, 1182},
    {ValueType::time, 1083, 1183},
    {ValueType::uuid, 2950, 2951},
    {ValueType::json, 3802, 3807},
    {ValueType::bytes, 17, 1001},
    {ValueType::zoned_timestamp, 1184, 1185},
    {ValueType::real, 700, 1021},
    {ValueType::double_precision, 701, 1022},
}};

constexpr std::int64_t days_from_1970_to_2000 = 10'957;

}  // namespace

std::optional<CellType> cell_type_of(std::uint32_t type_oid, std::int32_t type_modifier) {
  for (const auto& [type, oid, array_oid] : built_in_types) {
    if (type_oid != oid && type_oid != array_oid) continue;
    CellType cell{{type, type_oid == array_oid}};
    if (type_modifier < 0) return cell;
    const std::int32_t limit = type_modifier - 4;  // That of text and numeric counts a header.
    if (type == ValueType::text) {
      cell.max_length = limit;
    } else if (type == ValueType::numeric) {
      cell.precision = limit >> 16;
      cell.scale = ((limit & 0x7FF) ^ 0x400) - 0x400;  // Eleven bits, with a sign.
    } else {
      for (int digits = type_modifier; digits < 6; ++digits) cell.time_unit *= 10;
    }
    return cell;
  }
  return std::nullopt;
}

void BinaryCopyWriter::integer(ValueType type, std::int64_t value) {
  switch (type) {
    case ValueType::boolean:
      return put_cell<std::int8_t>(value);
    case ValueType::smallint:
      return put_cell<std::int16_t>(value);
    case ValueType::integer:
      return put_cell<std::int32_t>(value);
    case ValueType::date:
      return put_cell<std::int32_t>(value - days_from_1970_to_2000);
    case ValueType::timestamp:
    case ValueType::zoned_timestamp:
      return put_cell<std::int64_t>(value - (days_from_1970_to_2000 * microseconds_a_day));
    default:
      return put_cell<std::int64_t>(value);
  }
}

void BinaryCopyWriter::floating(ValueType type, double value) {
  if (type == ValueType::real)
    return put_cell<std::int32_t>(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  put_cell<std::int64_t>(std::bit_cast<std::uint64_t>(value));
}

// A numeric is a list of digits in base 10,000, after their count, the power of the first, a sign
// and the number of decimal places to show.
void BinaryCopyWriter::decimal(const Decimal& value) {
  const std::int64_t first = value.highest_power() >> 2;  // A shift rounds down, as it must here.
  const std::int64_t count = value.is_zero() ? 0 : first - (value.lowest_power() >> 2) + 1;
  unsigned sign = value.is_negative() ? 0x4000 : 0;
  if (value.kind() == Decimal::Kind::not_a_number) sign = 0xC000;
  if (value.kind() == Decimal::Kind::infinite) sign = value.is_negative() ? 0xF000 : 0xD000;
  put<std::int32_t>(8 + (2 * count));
  put<std::int16_t>(count);
  put<std::int16_t>(first);
  put<std::int16_t>(sign);
  put<std::int16_t>(value.scale());
  for (std::int64_t group = first; group > first - count; --group) {
    int digits = 0;
    for (int place = 3; place >= 0; --place)
      digits = (digits * 10) + value.digit_at((4 * group) + place);
    put<std::int16_t>(digits);
  }
}

void BinaryCopyWriter::bytes(ValueType type, std::string_view value) {
  const std::string_view format_version = type == ValueType::json ? "\x01" : "";
  put<std::int32_t>(format_version.size() + value.size());
  out_.append(format_version).append(value);
}

void BinaryCopyWriter::begin_array(ValueType item_type, std::span<const std::size_t> lengths) {
  const auto* const item =
      std::ranges::find(built_in_types, std::max(item_type, ValueType::text), &BuiltInType::type);
  ASSERT(item != built_in_types.end());
  put<std::int32_t>(0);  // The cell's size, which end_array() fills in.
  array_start_ = out_.size();
  put<std::int32_t>(lengths.size());
  put<std::int32_t>(0);  // Flags, which the server ignores.
  put<std::int32_t>(item->oid);
  for (const std::size_t length : lengths) {
    put<std::int32_t>(length);
    put<std::int32_t>(1);  // The first index.
  }
}

void BinaryCopyWriter::end_array() {
  const std::uint32_t size = htobe32(static_cast<std::uint32_t>(out_.size() - array_start_));
  std::memcpy(&out_[array_start_ - sizeof size], &size, sizeof size);
}

}  // namespace singerlake::postgres
