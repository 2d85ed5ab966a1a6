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
  const Statements statements = statements_for(table, *rows.front().segment->format);
  Backoff& backoff = backoffs_[table.name()];
  if (backoff.batches_left > 0) {
    --backoff.batches_left;
  } else if (!statements.copy.empty()) {
    try {
      copy("savepoint attempt;" + statements.copy, rows);
      connection_.execute("release attempt");
      backoff = {};
      return;
    } catch (const ServerError& error) {
      if (!is_about_a_row(error)) throw;
      connection_.execute("rollback to attempt; release attempt");
      if (error.sqlstate() == unique_violation)
        backoff = {backoff.next_length, 2 * backoff.next_length};
    }
  }
  write_or_halve(statements, rows);
}

RowWriter::Statements RowWriter::statements_for(const Table& table, const RowFormat& format) {
  std::vector<std::string> names;
  std::vector<std::string> definitions;
  std::vector<std::string> values;
  std::vector<std::string> assignments;
  bool needs_cast = false;
  for (const std::size_t index : format.cell_order) {
    const Column& column = format.columns[index];
    const std::string& name = names.emplace_back(quoted(sql_name(column.name)));
    const std::string cast = table.cast_for(column);
    needs_cast |= !cast.empty();
    definitions.push_back(name + ' ' +
                          to_string(ColumnType{column.stored.type, column.stored.is_array}));
    values.push_back(name + cast);
    assignments.push_back(fmt::format("{0} = excluded.{0}", name));
  }
  const std::string list = fmt::format("({})", fmt::join(names, ", "));
  names.resize(format.key_count);
  return {
      .copy = needs_cast ? ""
                         : fmt::format("copy {} {} from stdin (format binary)",
                                       table.name().in_sql(), list),
      .staging_columns = fmt::to_string(fmt::join(definitions, ", ")),
      // Without the alias, a table that is named "excluded" would be ambiguous.
      .insert = fmt::format("insert into {} as stored {} select {} from ", table.name().in_sql(),
                            list, fmt::join(values, ", ")),
      .on_conflict = names.empty()
                         ? ""
                         : fmt::format(" on conflict ({}) do update set {}", fmt::join(names, ", "),
                                       fmt::join(assignments, ", ")),
  };
}

void RowWriter::write_or_halve(const Statements& statements, std::span<const RowReference> rows) {
  staging_table(statements.staging_columns);  // Made outside the savepoint, to outlast a rollback.
  try {
    return stage_and_insert(statements, last_of_each_key(rows));
  } catch (const ServerError& error) {
    if (!is_about_a_row(error)) throw;
    connection_.execute("rollback to attempt; release attempt");
    if (rows.size() == 1) return on_refusal_(rows.front(), error);
  }
  write_or_halve(statements, rows.first(rows.size() / 2));
  write_or_halve(statements, rows.subspan(rows.size() / 2));
}

void RowWriter::stage_and_insert(const Statements& statements, std::span<const RowReference> rows) {
  const std::string& staging = staging_table(statements.staging_columns);
  copy(fmt::format("savepoint attempt; copy {} from stdin (format binary)", staging), rows);
  connection_.execute(fmt::format("{0}{1}{2}; release attempt; truncate {1}", statements.insert,
                                  staging, statements.on_conflict));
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
