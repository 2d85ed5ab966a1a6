#include "singerlake/postgres/table.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/digest.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/postgres/binary_copy.hpp"

namespace singerlake::postgres {
namespace {

// Two sessions that both run CREATE ... IF NOT EXISTS can still collide, so they take turns.
void take_turn(Connection& connection, const std::string& name) {
  connection.execute("select pg_advisory_xact_lock($1)",
                     {std::to_string(static_cast<std::int64_t>(digest_of(name)))});
}

std::string definition_of(const Column& column) {
  return quoted(sql_name(column.name)) + ' ' + to_string(column.declared);
}

std::string definition_of(const RowFormat& format) {
  std::vector<std::string> parts;
  std::vector<std::string> key;
  parts.reserve(format.columns.size() + 1);
  for (const Column& column : format.columns) parts.push_back(definition_of(column));
  for (const std::size_t index : std::span(format.cell_order).first(format.key_count))
    key.push_back(quoted(sql_name(format.columns[index].name)));
  if (!key.empty()) parts.push_back(fmt::format("primary key ({})", fmt::join(key, ", ")));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::optional<CellType> cell_type_from(const std::string& oid, const std::string& modifier) {
  return cell_type_of(static_cast<std::uint32_t>(std::stoul(oid)), std::stoi(modifier));
}

std::string key_text(const std::set<std::string>& key) {
  return key.empty() ? "no key" : fmt::format("the key ({})", fmt::join(key, ", "));
}

}  // namespace

TableName table_for(const std::string& stream, std::string schema, Connection& connection) {
  const auto parts = split(stream, '-');
  if (schema.empty() && (parts.size() == 2 || parts.size() == 3)) schema = parts[parts.size() - 2];
  if (schema.empty())
    schema = connection.execute("select coalesce(current_schema(), 'public')").at(0).at(0);
  return {std::string(sql_name(schema)), std::string(sql_name(parts.back()))};
}

void create_table(Connection& connection, const TableName& name, const std::string& definition) {
  // CREATE SCHEMA IF NOT EXISTS needs a privilege even if the schema exists.
  if (connection.execute("select 1 from pg_namespace where nspname = $1", {name.schema}).empty()) {
    take_turn(connection, quoted(name.schema));
    connection.execute("create schema if not exists " + quoted(name.schema));
  }
  take_turn(connection, name.in_sql());
  connection.execute(fmt::format("create table if not exists {} ({})", name.in_sql(), definition));
}

bool Table::prepare_for(const StreamVersion& version) {
  const auto format = version.format();
  if (attributes_.empty()) describe();
  if (attributes_.empty()) {
    around_change_();
    create_table(connection_, name_, definition_of(*format));
    describe();
    around_change_();
  }

  std::set<std::string> key;
  for (const std::string& name : version.keys) key.emplace(sql_name(name));
  if (key != key_) {
    throw Error(ErrorKind::rejected, fmt::format("the SCHEMA has {}, but the table {} has {}",
                                                 key_text(key), name_.in_sql(), key_text(key_)))
        .with_remedy("Change the table's primary key, or load into another table or schema");
  }

  const std::size_t count_before = missing_columns_.size();
  for (const Column& column : format->columns) {
    const std::string_view name = sql_name(column.name);
    if (!attributes_.contains(name) && missing_names_.emplace(name).second)
      missing_columns_.push_back("add column if not exists " + definition_of(column));
  }
  return missing_columns_.size() > count_before;
}

void Table::add_missing_columns() {
  ASSERT(!missing_columns_.empty());
  around_change_();
  connection_.execute(
      fmt::format("alter table {} {}", name_.in_sql(), fmt::join(missing_columns_, ", ")));
  missing_columns_.clear();
  missing_names_.clear();
  describe();
  around_change_();
}

void Table::widen(const Column& column, ValueType type) {
  const ColumnType wider{column.declared.type == ValueType::numeric ? ValueType::numeric : type,
                         column.stored.is_array};
  around_change_();
  // Another writer may have widened it further in the meantime, which must not be undone.
  connection_.execute("lock table " + name_.in_sql());
  describe();
  if (find(column).type != column.stored) return around_change_();
  log_.info(fmt::format("widening column '{}' of {} from {} to {}", column.name, name_.in_sql(),
                        type_name(column), to_string(wider)));
  connection_.execute(fmt::format("alter table {} alter column {} type {}", name_.in_sql(),
                                  quoted(sql_name(column.name)), to_string(wider)));
  describe();
  around_change_();
}

void Table::lock(std::vector<Table*> tables) {
  std::erase_if(tables, [](Table* table) {
    const std::uint64_t transaction = table->connection_.transaction_number();
    return std::exchange(table->locked_in_, transaction) == transaction;
  });
  if (tables.empty()) return;
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const Table* table : tables) names.push_back(table->name_.in_sql());
  tables.front()->connection_.execute(
      fmt::format("lock table {} in row exclusive mode", fmt::join(names, ", ")));
  describe(tables);
}

void Table::update_format(const std::shared_ptr<StreamVersion>& version) {
  if (std::exchange(updated_last_, version).lock() == version) return;
  std::vector<Column> columns = version->format()->columns;
  for (Column& column : columns) {
    const std::optional<CellType>& type = find(column).type;
    const bool is_json = column.declared == ColumnType{ValueType::json};
    if (type && *type == CellType{{ValueType::text, type->is_array}} &&
        column.declared.type == ValueType::untyped) {
      column.stored = {{ValueType::untyped, type->is_array}};
    } else if (type && (type->type != ValueType::text || type->is_array || !is_json)) {
      column.stored = *type;
    } else if (is_json || type_name(column) == "json") {
      column.stored = {{ValueType::json}};
    } else {
      column.stored = {{ValueType::untyped, type_name(column).ends_with("[]")}};
      column.parsed_as.reset();
    }
  }
  version->set_columns(std::move(columns));
}

std::string Table::cast_for(const Column& column) const {
  const Attribute& attribute = find(column);
  const bool is_direct = attribute.type && !attribute.is_domain &&
                         attribute.type->type == std::max(column.stored.type, ValueType::text);
  return is_direct ? "" : "::" + attribute.bare_type_name;
}

// Planning this query takes longer than running it, so it describes many tables at once. Its
// subqueries, and `offset 0`, make the server find each table by index and not scan its catalogs.
void Table::describe(const std::vector<Table*>& tables) {
  std::vector<Json> names;
  names.reserve(tables.size());
  for (const Table* table : tables)
    names.push_back(Json::strings({table->name_.schema, table->name_.table}));
  const Rows rows = tables.front()->connection_.execute(R"(
      select (
        select json_agg(json_build_object(
            'name', attname, 'type', atttypid, 'modifier', atttypmod,
            'type_name', format_type(atttypid, atttypmod), 'bare_name', format_type(atttypid, -1),
            'is_domain',
            exists(select from pg_type t left join pg_type item on item.oid = t.typelem
                   where t.oid = atttypid and 'd' in (t.typtype, item.typtype) offset 0),
            'is_key', attnum = any(conkey),
            'needs_plain_sql',
            (relkind = 'r' and relhassubclass) or relrowsecurity or relhasrules or condeferrable or
                exists(select from pg_trigger where tgrelid = c.oid and tgtype & 7 = 7 offset 0)))
        from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
             left join pg_constraint on conrelid = c.oid and contype = 'p'
        where relname = (names->>1)::name
          and relnamespace = (select oid from pg_namespace where nspname = (names->>0)::name))
      from json_array_elements($1) with ordinality wanted(names, place) order by place)",
                                                        {to_string(Json::array(std::move(names)))});
  for (std::size_t index = 0; index < tables.size(); ++index)
    tables[index]->take_description(rows.at(index).at(0));
}

// `description` is empty if the table does not exist.
void Table::take_description(const std::string& description) {
  if (std::exchange(description_digest_, digest_of(description)) == digest_of(description)) return;
  attributes_.clear();
  key_.clear();
  updated_last_.reset();
  if (description.empty()) return;
  const Json columns = Json::parse(description);
  for (const Json& column : columns.items()) {
    const std::string& name = column["name"].text();
    const std::string& type = column["type"].text();
    const std::string& modifier = column["modifier"].text();
    const bool is_domain = column["is_domain"].is_true();
    attributes_[name] = {is_domain ? base_type_of(type, modifier) : cell_type_from(type, modifier),
                         column["type_name"].text(), column["bare_name"].text(), is_domain};
    if (column["is_key"].is_true()) key_.insert(name);
    needs_plain_sql_ = column["needs_plain_sql"].is_true();
  }
}

// A value must fit the type under all domains, or the server would round it.
std::optional<CellType> Table::base_type_of(const std::string& domain_oid,
                                            const std::string& modifier) {
  const Rows rows = connection_.execute(R"(
      with recursive under(id, modifier, is_array, depth) as (
        select $1::oid, $2::int, false, 0
        union all
        select coalesce(nullif(typbasetype, 0), typelem), greatest(modifier, typtypmod),
               is_array or typbasetype = 0, depth + 1
        from under join pg_type on oid = id where typbasetype <> 0 or typcategory = 'A')
      select id, modifier, is_array from under order by depth desc limit 1)",
                                        {domain_oid, modifier});
  const auto& base = rows.at(0);
  auto type = cell_type_from(base[0], base[1]);
  if (type) type->is_array = base[2] == "t";
  return type;
}

const Table::Attribute& Table::find(const Column& column) const {
  const auto known = attributes_.find(sql_name(column.name));
  if (known != attributes_.end()) return known->second;
  throw Error(ErrorKind::io, fmt::format("the column '{}' of {} was dropped during the load",
                                         column.name, name_.in_sql()))
      .with_remedy("Run again from the last state");
}

}  // namespace singerlake::postgres
