// The FlatBuffers that describe the contents of an Arrow IPC file, in version 5 of that format.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "singerlake/columns/column.hpp"

namespace singerlake::arrow {

// These three are structs of the format, and are stored as they lie in memory.
struct FieldNode {
  std::int64_t length = 0;
  std::int64_t null_count = 0;
};

struct Buffer {
  std::int64_t offset = 0;  // From the start of the message's body.
  std::int64_t length = 0;
};

struct Block {
  std::int64_t offset = 0;  // From the start of the file.
  std::int32_t metadata_length = 0;
  std::int32_t padding = 0;
  std::int64_t body_length = 0;
};

std::string schema_message(std::span<const Column> columns);
std::string record_batch_message(std::int64_t rows, std::span<const FieldNode> nodes,
                                 std::span<const Buffer> buffers, std::int64_t body_length);
std::string footer(std::span<const Column> columns, std::span<const Block> record_batches);

}  // namespace singerlake::arrow
