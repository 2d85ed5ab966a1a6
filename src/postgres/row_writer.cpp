#include "singerlake/postgres/row_writer.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/digest.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/postgres/binary_copy.hpp"

namespace singerlake::postgres {
namespace {

constexpr std::string_view unique_violation = "23505";

// The classes are: a key twice, bad data, a constraint, a row too large, and a trigger's RAISE.
bool is_about_a_row(const ServerError& error) {
  return is_one_of(error.sqlstate().substr(0, 2), {"21", "22", "23", "54", "P0"});
}

std::vector<std::string> names_in(const RowFormat& format) {
  std::vector<std::string> names;
  names.reserve(format.columns.size());
  for (const std::size_t index : format.cell_order)
    names.push_back(quoted(sql_name(format.columns[index].name)));
  return names;
}

std::vector<RowReference> last_of_each_key(std::span<const RowReference> rows) {
  std::unordered_set<std::string_view> seen(rows.size());
  std::vector<RowReference> kept;
  for (std::size_t index = rows.size(); index-- > 0;) {
    const std::size_t key_size = rows[index].record->key_size;
    if (key_size == 0 || seen.insert(rows[index].bytes().substr(0, key_size)).second)
      kept.push_back(rows[index]);
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

void RowWriter::write(const Table& table, std::span<const RowReference> rows) {
  ASSERT(!rows.empty() && rows.front().segment->format == rows.back().segment->format);
  const RowFormat& format = *rows.front().segment->format;
  Backoff& backoff = backoffs_[table.name()];
  if (backoff.batches_left > 0) {
    --backoff.batches_left;
  } else if (const std::string sql = copy_statement(table, format); !sql.empty()) {
    try {
      copy("savepoint attempt;" + sql + "; release attempt", rows);
      backoff = {};
      return;
    } catch (const ServerError& error) {
      if (!is_about_a_row(error)) throw;
      connection_.execute("rollback to attempt; release attempt");
      if (error.sqlstate() == unique_violation)
        backoff = {backoff.next_length, 2 * backoff.next_length};
    }
  }
  stage_or_halve(staging_for(table, format), rows);
}

// Returns an empty string if the rows have to be staged.
std::string RowWriter::copy_statement(const Table& table, const RowFormat& format) {
  const auto needs_cast = [&](const Column& column) { return !table.cast_for(column).empty(); };
  if (table.needs_plain_sql() || std::ranges::any_of(format.columns, needs_cast)) return {};
  return fmt::format("copy {} ({}) from stdin (format binary)", table.name().in_sql(),
                     fmt::join(names_in(format), ", "));
}

RowWriter::Staging RowWriter::staging_for(const Table& table, const RowFormat& format) {
  const std::vector<std::string> names = names_in(format);
  std::vector<std::string> definitions;
  std::vector<std::string> values;
  std::vector<std::string> matches;
  std::vector<std::string> assignments;
  for (std::size_t cell = 0; cell < names.size(); ++cell) {
    const Column& column = format.columns[format.cell_order[cell]];
    definitions.push_back(names[cell] + ' ' +
                          to_string(ColumnType{column.stored.type, column.stored.is_array}));
    // The staging table goes by the name that ON CONFLICT uses, so that both forms can share these.
    const std::string& value =
        values.emplace_back("excluded." + names[cell] + table.cast_for(column));
    if (cell < format.key_count)
      matches.push_back(fmt::format("stored.{} = {}", names[cell], value));
    // A key is equal already, but a numeric one may have other trailing zeros.
    if (cell >= format.key_count || column.stored.type == ValueType::numeric)
      assignments.push_back(names[cell] + " = " + value);
  }
  const std::string key = fmt::to_string(fmt::join(std::span(names).first(format.key_count), ", "));
  const bool is_plain = table.needs_plain_sql() && !key.empty();
  if (is_plain)
    definitions.push_back("unique (" + key + ')');  // UPDATE would pick either of two rows.

  const std::string target = table.name().in_sql() + " as stored";
  const std::string staging = staging_table(fmt::to_string(fmt::join(definitions, ", ")));
  std::string sql =
      fmt::format("insert into {} ({}) overriding system value select {} from {} as excluded",
                  target, fmt::join(names, ", "), fmt::join(values, ", "), staging);
  const std::string set = fmt::format("set {}", fmt::join(assignments, ", "));
  if (is_plain) {
    const std::string match = fmt::to_string(fmt::join(matches, " and "));
    sql += fmt::format(" where not exists (select from {} where {})", target, match);
    if (!assignments.empty())
      sql.insert(0, fmt::format("update {} {} from {} as excluded where {};", target, set, staging,
                                match));
  } else if (!key.empty()) {
    sql += fmt::format(" on conflict ({}) do {}", key,
                       assignments.empty() ? "nothing" : "update " + set);
  }
  return {staging, sql};
}

void RowWriter::stage_or_halve(const Staging& staging, std::span<const RowReference> rows) {
  try {
    copy(fmt::format("savepoint attempt; copy {0} from stdin (format binary); {1}; release "
                     "attempt; truncate {0}",
                     staging.table, staging.move_rows),
         last_of_each_key(rows));
    return;
  } catch (const ServerError& error) {
    if (!is_about_a_row(error)) throw;
    connection_.execute("rollback to attempt; release attempt");
    if (rows.size() == 1) return on_refusal_(rows.front(), error);
  }
  stage_or_halve(staging, rows.first(rows.size() / 2));
  stage_or_halve(staging, rows.subspan(rows.size() / 2));
}

void RowWriter::copy(const std::string& sql, std::span<const RowReference> rows) {
  std::vector<std::string_view> pieces{copy_header};
  for (const RowReference& row : rows) {
    std::string_view& last = pieces.back();
    const std::string_view bytes = row.bytes();
    if (bytes.data() == last.data() + last.size()) {
      last = {last.data(), last.size() + bytes.size()};
    } else {
      pieces.push_back(bytes);
    }
  }
  pieces.push_back(copy_trailer);
  connection_.copy(sql, pieces);
}

// Tables with the same columns share one. It ends with the transaction, since behind a connection
// pooler the next one may run in another session.
const std::string& RowWriter::staging_table(const std::string& columns) {
  if (std::exchange(staged_in_, connection_.transaction_number()) !=
      connection_.transaction_number())
    staging_tables_.clear();
  const std::string name = fmt::format("pg_temp.singerlake_staging_{}", staging_tables_.size());
  const auto [known, is_new] = staging_tables_.try_emplace(digest_of(columns), name);
  if (is_new)
    connection_.execute(fmt::format("create table {} ({}) on commit drop", name, columns));
  return known->second;
}

}  // namespace singerlake::postgres
