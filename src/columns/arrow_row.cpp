#include "singerlake/columns/arrow_row.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/hazards.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"

namespace singerlake {

static_assert(std::endian::native == std::endian::little, "Arrow files say that they are");

std::size_t arrow_width_of(const ColumnType& type) {
  switch (type.type) {
    case ValueType::boolean:
      return 1;
    case ValueType::date:
      return 4;
    case ValueType::bigint:
    case ValueType::double_precision:
    case ValueType::timestamp:
    case ValueType::time:
      return 8;
    case ValueType::numeric:
      return type.precision == 0 ? 0 : 16;
    default:
      return 0;
  }
}

std::optional<Misfit> ArrowRowWriter::add(std::string_view value, const Column& column) {
  const CellType& type = column.stored;
  if (value.front() == 'n') {
    null();
    return std::nullopt;
  }
  if (type.type == ValueType::json) return add_json(value);
  if (arrow_width_of(type) == 0) return add_text(value, type.type);
  if (type.type == ValueType::time && value.front() == '"') {
    const auto time = read_python_time(json::unquote(value, scratch_), type.type);
    if (time && time->offset.value_or(0) != 0) return Misfit{"has an offset from UTC"};
  }
  scale_ = type.scale;
  const auto misfit = converter_.convert(value, column);
  return std::exchange(has_non_finite_decimal_, false) ? Misfit{"is not a finite number"} : misfit;
}

std::optional<Misfit> ArrowRowWriter::add_text(std::string_view value, ValueType type) {
  const bool is_string = value.front() == '"';
  const std::string_view text = is_string ? json::unquote(value, scratch_) : value;
  if (type == ValueType::numeric &&
      !(is_string ? Decimal::parse(text).has_value() : json::is_number(value)))
    return Misfit{"is not a number"};
  if (type == ValueType::text && (value.front() == '{' || value.front() == '['))
    return Misfit{"is not a string"};
  // Only an escape can spell a surrogate.
  if (text.data() == scratch_.data() && has_surrogate(text))
    return Misfit{"holds half a surrogate pair (sanitize replaces those)"};
  bytes(type, text);
  return std::nullopt;
}

std::optional<Misfit> ArrowRowWriter::add_json(std::string_view value) {
  bool is_json = true;
  if (value.find("NaN") != std::string_view::npos ||
      value.find("Infinity") != std::string_view::npos) {
    find_hazards(value, [&](Hazard hazard, std::string_view /*spelling*/) {
      is_json &= hazard != Hazard::non_finite_number;
    });
  }
  if (!is_json) return Misfit{"holds NaN or Infinity, which JSON lacks (sanitize replaces those)"};
  bytes(ValueType::json, value);
  return std::nullopt;
}

template <typename Value>
void ArrowRowWriter::add_fixed(Value value) {
  std::array<char, 1 + sizeof value> cell{1};
  std::memcpy(cell.data() + 1, &value, sizeof value);
  row_.append(cell.data(), cell.size());
}

void ArrowRowWriter::integer(ValueType type, std::int64_t value) {
  if (type == ValueType::boolean) return add_fixed(static_cast<std::int8_t>(value));
  if (type == ValueType::date) return add_fixed(static_cast<std::int32_t>(value));
  add_fixed(value);
}

void ArrowRowWriter::floating(ValueType /*type*/, double value) {
  add_fixed(value);
}

// The converter has checked that the digits fit the column.
void ArrowRowWriter::decimal(const Decimal& value) {
  has_non_finite_decimal_ = value.kind() != Decimal::Kind::finite;
  __int128_t units = 0;
  for (std::int64_t power = value.highest_power(); power >= -scale_; --power)
    units = (units * 10) + value.digit_at(power);
  add_fixed(value.is_negative() ? -units : units);
}

void ArrowRowWriter::bytes(ValueType /*type*/, std::string_view value) {
  ASSERT(std::in_range<std::int32_t>(value.size()));
  add_fixed(static_cast<std::uint32_t>(value.size()));
  row_.append(value.data(), value.size());
}

void ArrowRowWriter::begin_array(ValueType /*item_type*/,
                                 std::span<const std::size_t> /*lengths*/) {
  ASSERT(false);  // An array is JSON text here.
}

}  // namespace singerlake
