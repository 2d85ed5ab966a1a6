#include "singerlake/columns/arrow_metadata.hpp"

#include <utility>
#include <vector>

#include <flatbuffers/flatbuffer_builder.h>

namespace singerlake::arrow {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using Table = flatbuffers::Offset<void>;

// The values of the format's enums and unions that we use.
enum class Header : std::uint8_t { schema = 1, record_batch = 3 };
enum class Type : std::uint8_t {
  integer = 2,
  floating_point = 3,
  utf8 = 5,
  boolean = 6,
  decimal = 7,
  date = 8,
  time = 9,
  timestamp = 10
};
constexpr std::int16_t version_5 = 4;
constexpr std::int16_t double_precision = 2;
constexpr std::int16_t days = 0;
constexpr std::int16_t microseconds = 2;

// Stands for a member that a table leaves out.
struct Absent {};

void add_member(Builder& /*out*/, flatbuffers::voffset_t /*slot*/, Absent /*member*/) {}

template <typename Target>
void add_member(Builder& out, flatbuffers::voffset_t slot, flatbuffers::Offset<Target> member) {
  out.AddOffset(slot, member);
}

template <typename Scalar>
void add_member(Builder& out, flatbuffers::voffset_t slot, Scalar member) {
  out.AddElement(slot, member);
}

// Makes a table of `members`, which must have the order and the types of Arrow's definition. A
// union is two members: its kind, and its table.
Table table(Builder& out, auto... members) {
  const auto start = out.StartTable();
  [[maybe_unused]] flatbuffers::voffset_t index = 0;
  (add_member(out, flatbuffers::FieldIndexToOffset(index++), members), ...);
  return {out.EndTable(start)};
}

std::pair<Type, Table> type_of(Builder& out, const ColumnType& column) {
  constexpr std::int32_t bits = 64;
  switch (column.type) {
    case ValueType::boolean:
      return {Type::boolean, table(out)};
    case ValueType::bigint:
      return {Type::integer, table(out, bits, /*is_signed=*/std::uint8_t{1})};
    case ValueType::double_precision:
      return {Type::floating_point, table(out, double_precision)};
    case ValueType::timestamp:
      return {Type::timestamp, table(out, microseconds, out.CreateString("UTC"))};
    case ValueType::date:
      return {Type::date, table(out, days)};
    case ValueType::time:
      return {Type::time, table(out, microseconds, bits)};
    default:
      if (column.precision == 0) return {Type::utf8, table(out)};
      return {Type::decimal, table(out, static_cast<std::int32_t>(column.precision),
                                   static_cast<std::int32_t>(column.scale), 2 * bits)};
  }
}

Table field(Builder& out, const Column& column) {
  std::vector<Table> metadata;
  const auto add = [&](const char* key, const char* value) {
    const auto stored_key = out.CreateString(key);
    metadata.push_back(table(out, stored_key, out.CreateString(value)));
  };
  if (column.stored.type == ValueType::json) {
    add("ARROW:extension:name", "arrow.json");
    add("ARROW:extension:metadata", "");
  }
  const auto name = out.CreateString(column.name);
  const auto [kind, type] = type_of(out, column.stored);
  const auto children = out.CreateVector(std::vector<Table>());
  return table(out, name, /*nullable=*/std::uint8_t{1}, static_cast<std::uint8_t>(kind), type,
               /*dictionary=*/Absent(), children,
               metadata.empty() ? decltype(children)() : out.CreateVector(metadata));
}

Table schema(Builder& out, std::span<const Column> columns) {
  std::vector<Table> fields;
  for (const Column& column : columns) fields.push_back(field(out, column));
  return table(out, /*endianness=*/Absent(), out.CreateVector(fields));
}

std::string finished(Builder& out, Table root) {
  out.Finish(root);
  return {reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()};
}

std::string message(Builder& out, Header kind, Table header, std::int64_t body_length) {
  return finished(out, table(out, version_5, static_cast<std::uint8_t>(kind), header, body_length));
}

}  // namespace

std::string schema_message(std::span<const Column> columns) {
  Builder out;
  return message(out, Header::schema, schema(out, columns), 0);
}

std::string record_batch_message(std::int64_t rows, std::span<const FieldNode> nodes,
                                 std::span<const Buffer> buffers, std::int64_t body_length) {
  Builder out;
  const auto stored_nodes = out.CreateVectorOfStructs(nodes.data(), nodes.size());
  const auto stored_buffers = out.CreateVectorOfStructs(buffers.data(), buffers.size());
  return message(out, Header::record_batch, table(out, rows, stored_nodes, stored_buffers),
                 body_length);
}

std::string footer(std::span<const Column> columns, std::span<const Block> record_batches) {
  Builder out;
  const Table stored_schema = schema(out, columns);
  const auto blocks = out.CreateVectorOfStructs(record_batches.data(), record_batches.size());
  return finished(out, table(out, version_5, stored_schema, /*dictionaries=*/Absent(), blocks));
}

}  // namespace singerlake::arrow
