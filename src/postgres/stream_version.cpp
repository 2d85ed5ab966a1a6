#include "singerlake/postgres/stream_version.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake::postgres {
namespace {

void check_names(const std::vector<Column>& columns) {
  if (columns.empty()) throw Error(ErrorKind::rejected, "its schema has no properties");
  std::map<std::string_view, std::string_view> properties;
  for (const Column& column : columns) {
    const auto [other, is_new] = properties.emplace(sql_name(column.name), column.name);
    if (is_new) continue;
    throw Error(ErrorKind::rejected,
                fmt::format("the properties '{}' and '{}' would share a column, since PostgreSQL "
                            "keeps only {} bytes of a name",
                            other->second, column.name, longest_name))
        .with_remedy("Rename one of them; tap-singerlake has the setting renames");
  }
}

}  // namespace

RowFormat::RowFormat(std::vector<Column> all, const std::vector<std::string>& keys)
    : columns(std::move(all)) {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    index_of.emplace(columns[index].name, index);
    const bool is_key = std::ranges::count(keys, columns[index].name) > 0;
    cell_order.insert(
        is_key ? cell_order.begin() + static_cast<std::ptrdiff_t>(key_count++) : cell_order.end(),
        index);
  }
}

StreamVersion::StreamVersion(const Json& message, const LoadOptions& options)
    : stream(message["stream"].text()), keys(key_names_in(message["key_properties"])) {
  const Json& schema = message["schema"];
  if (!schema["properties"].is_object()) {
    throw Error(ErrorKind::rejected,
                R"(its schema has no "properties" object, so every value would be dropped)")
        .with_remedy("Declare the properties in the tap's catalog");
  }
  set_columns(columns_for(schema, options.columns));
  check_names(format_->columns);
  for (const std::string& key : keys) {
    if (format_->index_of.contains(key)) continue;
    throw Error(ErrorKind::rejected,
                fmt::format("its key '{}' is not among its properties", excerpt(key)))
        .with_remedy("Declare that property, or change the key, in the tap's catalog");
  }
  if (options.validates_records) validator.emplace(schema_for_validation(schema), Dialect::python);
}

void StreamVersion::set_columns(std::vector<Column> columns) {
  const std::scoped_lock lock(mutex_);
  if (!format_ || format_->columns != columns)
    format_ = std::make_shared<RowFormat>(std::move(columns), keys);
}

std::string_view sql_name(std::string_view name) {
  if (name.empty() || name.find('\0') != std::string_view::npos || has_surrogate(name)) {
    throw Error(ErrorKind::rejected,
                fmt::format("'{}' cannot be a name in PostgreSQL", excerpt(name)))
        .with_remedy("Rename it; tap-singerlake has the setting renames");
  }
  return first_bytes(name, longest_name);
}

}  // namespace singerlake::postgres
