#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "singerlake/postgres/batch.hpp"
#include "singerlake/postgres/connection.hpp"
#include "singerlake/postgres/table.hpp"

namespace singerlake::postgres {

struct RowReference {
  const Segment* segment;
  const Record* record;

  std::string_view bytes() const {
    return std::string_view(segment->rows).substr(record->row_offset, record->row_size);
  }
};

// Sends converted rows to their tables, so that the last row of each key wins.
//
// The fastest way is a COPY straight into the table, but that fails if a key is there already. So
// the writer tries it under a savepoint. If it fails, the rows are copied to a temporary staging
// table, and INSERT ... ON CONFLICT takes them from there. Each failure in a row doubles the number
// of batches that go to staging unasked, so a load of updates wastes only a few attempts.
//
// If the server refuses the rows for another reason, such as a CHECK constraint, the writer halves
// them and sends each half in turn, until the row at fault is alone. That also sorts out two keys
// that differ in their bytes, but are equal to the server, as 1.0 and 1.00 are.
class RowWriter {
 public:
  using OnRefusal = std::function<void(const RowReference&, const Error&)>;

  // `connection` must outlive the writer.
  RowWriter(Connection& connection, OnRefusal on_refusal)
      : connection_(connection), on_refusal_(std::move(on_refusal)) {}

  // The table must be locked, and all rows must be in the format that it gives their one version.
  void write(const Table& table, std::span<const RowReference> rows);

 private:
  struct Staging {
    std::string table;
    std::string move_rows;  // The SQL that takes them from there.
  };
  struct Backoff {
    std::size_t batches_left = 0;
    std::size_t next_length = 1;
  };

  static std::string copy_statement(const Table& table, const RowFormat& format);
  Staging staging_for(const Table& table, const RowFormat& format);
  void stage_or_halve(const Staging& staging, std::span<const RowReference> rows);
  void copy(const std::string& sql, std::span<const RowReference> rows);
  const std::string& staging_table(const std::string& columns);

  Connection& connection_;
  OnRefusal on_refusal_;
  std::map<TableName, Backoff> backoffs_;
  std::map<std::uint64_t, std::string> staging_tables_;  // By a digest of their columns.
  std::uint64_t staged_in_ = 0;                          // The transaction that they last for.
};

}  // namespace singerlake::postgres
