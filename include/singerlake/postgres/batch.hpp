#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "singerlake/base/buffer.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/spill_buffer.hpp"
#include "singerlake/base/time/instant.hpp"
#include "singerlake/columns/cells.hpp"
#include "singerlake/postgres/stream_version.hpp"

namespace singerlake::postgres {

// What the reading thread hands to the loader. Every message has an ordinal, which counts up
// through the input, so records can be grouped by stream and still be put in order with other
// messages.

struct Record {
  std::uint64_t ordinal = 0;
  std::uint64_t line_number = 0;
  Instant received;
  // These point into the segment's text. All but the line are JSON values, or empty.
  std::string_view line;
  std::string_view record;
  std::string_view time_extracted;
  std::string_view table_version;

  // Where the converted row is in the segment's rows.
  std::size_t row_offset = 0;
  std::size_t row_size = 0;
  std::size_t key_size = 0;
};

// A record that could not be converted.
struct BadRecord {
  std::size_t index = 0;           // In the segment's records.
  const Column* column = nullptr;  // Null if the record as a whole is at fault.
  std::string cause;
  std::optional<ValueType> wider;  // If the column were of this type, the value would fit.
};

// Records of one stream version and one file, in their order.
struct Segment {
  std::shared_ptr<StreamVersion> version;
  std::shared_ptr<const Buffer<char>> text;
  std::string file;
  bool is_from_batch_file = false;
  std::vector<Record> records;

  // Conversion fills in the rest.
  std::shared_ptr<const RowFormat> format;
  std::string rows;
  std::vector<BadRecord> bad_records;
  std::set<std::string> undeclared_properties;  // At most a few.
};

// A message other than a RECORD.
struct Event {
  struct Schema {
    std::shared_ptr<StreamVersion> version;
  };
  struct Activation {
    std::string stream;
    std::int64_t table_version;
  };
  struct State {
    std::string value;
  };
  struct BadLine {
    Error cause;
    std::shared_ptr<SpillBuffer> original;
  };

  std::uint64_t ordinal;
  Place place;
  std::variant<Schema, Activation, State, BadLine> message;
};

struct Batch {
  std::vector<std::future<std::vector<Segment>>> converted;
  std::vector<Event> events;
};

}  // namespace singerlake::postgres
