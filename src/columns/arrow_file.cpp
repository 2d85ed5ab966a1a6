// An Arrow IPC file is the word ARROW1, a schema message, record batch messages, an end marker, a
// footer that says where the batches are, the footer's size, and ARROW1 again. A message is four
// bytes 0xFF, the size of its metadata, the metadata, and a body of buffers. Each part starts at a
// multiple of 8 bytes.
#include "singerlake/columns/arrow_file.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/columns/arrow_row.hpp"

namespace singerlake {
namespace {

constexpr std::string_view arrow_magic = "ARROW1";
constexpr std::size_t size_of_record_batch = 2 * mebibyte;

std::int64_t padded_size(std::string_view bytes) {
  return (std::ssize(bytes) + 7) / 8 * 8;
}

std::string_view bytes_of(std::span<const std::int32_t> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

void append_bit(std::string& bits, std::int64_t index, bool is_set) {
  if (index % 8 == 0) bits += '\0';
  bits.back() = static_cast<char>(bits.back() | (is_set ? 1 << (index % 8) : 0));
}

}  // namespace

ArrowFileWriter::ArrowFileWriter(std::span<const Column> columns, ByteSink& file)
    : columns_(columns), file_(file) {
  for (const Column& column : columns)
    arrays_.push_back({column.stored.type, arrow_width_of(column.stored)});
  write_padded(arrow_magic);
  write_message(arrow::schema_message(columns));
}

void ArrowFileWriter::take_row(std::string_view& rows) {
  const char* at = rows.data();
  for (Array& array : arrays_) {
    const bool has_value = *at++ != 0;
    append_bit(array.validity, rows_, has_value);
    array.null_count += has_value ? 0 : 1;
    if (array.type == ValueType::boolean) {
      append_bit(array.values, rows_, has_value && *at != 0);
      at += has_value ? 1 : 0;
      continue;
    }
    auto size = static_cast<std::uint32_t>(array.width);
    if (has_value && array.width == 0) {
      std::memcpy(&size, at, sizeof size);
      at += sizeof size;
    }
    if (has_value) {
      array.values.append(at, size);
      at += size;
    } else {
      array.values.append(size, '\0');
    }
    if (array.width == 0) array.offsets.push_back(static_cast<std::int32_t>(array.values.size()));
    batch_size_ += size + sizeof size;
  }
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
  for (const Array& array : arrays_) {
    nodes.push_back({rows_, array.null_count});
    contents.push_back(array.null_count > 0 ? std::string_view(array.validity) : "");
    if (array.width == 0) contents.push_back(bytes_of(array.offsets));
    contents.emplace_back(array.values);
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

  for (Array& array : arrays_) {
    array.null_count = 0;
    array.validity.clear();
    array.offsets.resize(1);
    array.values.clear();
  }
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
