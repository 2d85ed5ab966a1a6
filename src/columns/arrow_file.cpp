// An Arrow IPC file is the word ARROW1, a schema message, record batch messages, an end marker, a
// footer that says where the batches are, the footer's size, and ARROW1 again. A message is four
// bytes 0xFF, the size of its metadata, the metadata, and a body of buffers. Each part starts at a
// multiple of 8 bytes.
#include "singerlake/columns/arrow_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/size.hpp"

namespace singerlake {
namespace {

constexpr std::string_view arrow_magic = "ARROW1";
constexpr std::size_t size_of_record_batch = mebibyte;

std::int64_t padded_size(std::string_view bytes) {
  return (std::ssize(bytes) + 7) / 8 * 8;
}

std::string_view bytes_of(std::span<const std::int32_t> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

void append_bit(GrowingBytes& bits, std::uint64_t index, bool is_set) {
  if (index % 8 == 0) bits.append('\0');
  bits.back() = static_cast<char>(bits.back() | (is_set ? 1 << (index % 8) : 0));
}

}  // namespace

// Nulls are added only when a value or the end follows them, since a wide table is mostly nulls.
[[gnu::always_inline]] inline const char* ArrowFileWriter::Array::take(const char* at,
                                                                       std::int64_t row) {
  if (*at++ == 0) return at;
  if (length < row) add_nulls_until(row);
  append_bit(validity, length++, true);
  if (width == 8) {
    values.append(at, 8);  // A constant size needs no call.
  } else if (type == ValueType::boolean) {
    append_bit(values, row, *at != 0);
  } else if (width > 0) {
    values.append(at, width);
  } else {
    std::uint32_t text_size = 0;
    std::memcpy(&text_size, at, sizeof text_size);
    values.append(at + sizeof text_size, text_size);
    offsets.append(static_cast<std::int32_t>(values.size()));
    return at + sizeof text_size + text_size;
  }
  return at + width;
}

void ArrowFileWriter::Array::add_nulls_until(std::int64_t row) {
  const std::size_t size_of_bits = (row + 7) / 8;
  validity.pad_to(size_of_bits);
  if (width > 0) {
    values.pad_to(type == ValueType::boolean ? size_of_bits : row * width);
  } else if (values.size() == 0) {
    offsets.pad_to((row + 1) * sizeof(std::int32_t));
  } else {
    for (std::int64_t each = length; each < row; ++each)
      offsets.append(static_cast<std::int32_t>(values.size()));
  }
  null_count += row - length;
  length = row;
}

void ArrowFileWriter::Array::clear() {
  length = null_count = 0;
  validity.clear();
  values.clear();
  offsets.clear();
  offsets.append(std::int32_t{0});
}

ArrowFileWriter::ArrowFileWriter(std::span<const Column> columns, ByteSink& file)
    : columns_(columns), file_(file) {
  for (const Column& column : columns) {
    arrays_.emplace_back(Array{column.stored.type, arrow_width_of(column.stored)}).clear();
    least_row_size_ += std::max(arrays_.back().width, sizeof(std::int32_t));
  }
  write_padded(arrow_magic);
  write_message(arrow::schema_message(columns));
}

void ArrowFileWriter::take_row(std::string_view& rows) {
  const char* at = rows.data();
  for (Array& array : arrays_) at = array.take(at, rows_);
  // A null takes more room in an array than in a row.
  batch_size_ += std::max<std::size_t>(at - rows.data(), least_row_size_);
  ASSERT(at <= rows.data() + rows.size() && std::in_range<std::int32_t>(batch_size_));
  rows.remove_prefix(at - rows.data());
  ++rows_;
  if (batch_size_ >= size_of_record_batch) write_record_batch();
}

void ArrowFileWriter::finish() {
  if (rows_ > 0) write_record_batch();
  write_message("");
  const std::string footer = arrow::footer(columns_, blocks_);
  const std::array footer_size{static_cast<std::int32_t>(footer.size())};
  unwritten_.append(footer).append(bytes_of(footer_size)).append(arrow_magic);
  flush();
}

void ArrowFileWriter::write_record_batch() {
  std::vector<arrow::FieldNode> nodes;
  std::vector<std::string_view> contents;
  for (Array& array : arrays_) {
    array.add_nulls_until(rows_);
    nodes.push_back({rows_, array.null_count});
    contents.push_back(array.null_count > 0 ? array.validity.view() : "");
    if (array.width == 0) contents.push_back(array.offsets.view());
    contents.push_back(array.values.view());
  }
  std::vector<arrow::Buffer> buffers;
  arrow::Block& block = blocks_.emplace_back(arrow::Block{file_size_});
  for (const std::string_view bytes : contents) {
    buffers.push_back({block.body_length, std::ssize(bytes)});
    block.body_length += padded_size(bytes);
  }
  write_message(arrow::record_batch_message(rows_, nodes, buffers, block.body_length));
  block.metadata_length = static_cast<std::int32_t>(file_size_ - block.offset);
  for (const std::string_view bytes : contents) write_padded(bytes);

  for (Array& array : arrays_) array.clear();
  rows_ = 0;
  batch_size_ = 0;
}

void ArrowFileWriter::write_message(const std::string& metadata) {
  write_padded(bytes_of(std::array{-1, static_cast<std::int32_t>(padded_size(metadata))}));
  write_padded(metadata);
}

// Small parts are gathered, because a wide table has thousands.
void ArrowFileWriter::write_padded(std::string_view bytes) {
  constexpr std::size_t size_of_write = 64 * kibibyte;
  if (unwritten_.size() + bytes.size() >= size_of_write) flush();
  if (bytes.size() >= size_of_write) {
    file_.write(bytes);
  } else {
    unwritten_ += bytes;
  }
  unwritten_.append(padded_size(bytes) - bytes.size(), '\0');
  file_size_ += padded_size(bytes);
}

void ArrowFileWriter::flush() {
  file_.write(unwritten_);
  unwritten_.clear();
}

}  // namespace singerlake
