#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "singerlake/columns/column.hpp"
#include "singerlake/postgres/options.hpp"
#include "singerlake/schema/validator.hpp"

namespace singerlake::postgres {

// PostgreSQL keeps this many bytes of a name.
constexpr std::size_t longest_name = 63;

// The cells of a row: which property each comes from, and its type in the table.
struct RowFormat {
  RowFormat(std::vector<Column> all, const std::vector<std::string>& keys);
  RowFormat(const RowFormat&) = delete;
  RowFormat& operator=(const RowFormat&) = delete;
  ~RowFormat() = default;

  const std::vector<Column> columns;  // In the schema's order.
  std::unordered_map<std::string_view, std::size_t> index_of;
  // Indexes of the columns, in the order of the cells. The key comes first, so that the start of a
  // row's bytes can stand for its key.
  std::vector<std::size_t> cell_order;
  std::size_t key_count = 0;
};

// A stream under one SCHEMA message.
class StreamVersion {
 public:
  // Throws ErrorKind::rejected if no table can be made from the message.
  StreamVersion(const Json& message, const LoadOptions& options);

  // The format starts as that of a new table, so that workers need not wait for the server. If the
  // real table differs, the loader replaces the format, and converts the rows again.
  std::shared_ptr<const RowFormat> format() const {
    const std::scoped_lock lock(mutex_);
    return format_;
  }
  void set_columns(std::vector<Column> columns);

  const std::string stream;
  const std::vector<std::string> keys;
  std::optional<RecordValidator> validator;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const RowFormat> format_;
};

// Returns the name that a property or a table has in the database. Throws ErrorKind::rejected if it
// can have none.
std::string_view sql_name(std::string_view name);

}  // namespace singerlake::postgres
