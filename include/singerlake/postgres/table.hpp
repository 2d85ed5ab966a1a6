#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "singerlake/base/log.hpp"
#include "singerlake/postgres/connection.hpp"
#include "singerlake/postgres/stream_version.hpp"

namespace singerlake::postgres {

struct TableName {
  std::string schema;
  std::string table;

  std::string in_sql() const { return quoted(schema) + '.' + quoted(table); }
  friend auto operator<=>(const TableName&, const TableName&) = default;
};

// Returns the table that target-postgres would load a stream into. `schema` may be empty.
TableName table_for(const std::string& stream, std::string schema, Connection& connection);

// Creates a table, and its schema, unless they exist. Others may be trying the same at this moment.
// `definition` is the SQL between the parentheses.
void create_table(Connection& connection, const TableName& name, const std::string& definition);

// The definition of one table, and changes to it.
class Table {
 public:
  // A change locks the table against everyone, so the caller gets to commit before and after it.
  using AroundChange = std::function<void()>;

  // The first two arguments must outlive the table.
  Table(Connection& connection, Log& log, TableName name, AroundChange around_change)
      : connection_(connection),
        log_(log),
        name_(std::move(name)),
        around_change_(std::move(around_change)) {}

  const TableName& name() const { return name_; }

  // Creates the table, or notes the columns that it lacks. Returns whether it has noted any. Throws
  // ErrorKind::rejected if the table's primary key is not the version's key.
  bool prepare_for(const StreamVersion& version);
  // Adds all the columns that prepare_for() has noted in one ALTER TABLE, because each such
  // statement is slow on a wide table. There must be at least one.
  void add_missing_columns();
  // A domain cannot be widened, since the column would lose the domain's constraints.
  bool can_widen(const Column& column) const { return !find(column).is_domain; }
  // Changes a column of numbers to `type`, or to the declared type if that is wider.
  void widen(const Column& column, ValueType type);
  // Keeps others from changing the tables until the transaction ends, and reads their types anew.
  // They must share a connection.
  static void lock(std::vector<Table*> tables);
  // Gives the version's columns the types that they have here. The table must be prepared for it.
  void update_format(const std::shared_ptr<StreamVersion>& version);

  // Returns the column's type as PostgreSQL names it: "character varying(20)".
  const std::string& type_name(const Column& column) const { return find(column).type_name; }
  // Returns whether COPY and ON CONFLICT would fail here, or do other things than an UPDATE and an
  // INSERT. That is so with child tables, row security, rules, a deferrable key, or a trigger that
  // runs before each insert.
  bool needs_plain_sql() const { return needs_plain_sql_; }
  // Returns the cast that the server must apply to the column's cells, such as "::inet". It is
  // empty if they can be copied into the table as they are.
  std::string cast_for(const Column& column) const;

 private:
  struct Attribute {
    std::optional<CellType> type;  // nullopt if we cannot write its binary form.
    std::string type_name;
    std::string bare_type_name;  // Without a length, since a cast to one would cut values short.
    bool is_domain = false;      // Or an array of one.
  };

  static void describe(const std::vector<Table*>& tables);
  void describe() { describe({this}); }
  void take_description(const std::string& description);
  std::optional<CellType> base_type_of(const std::string& domain_oid, const std::string& modifier);
  const Attribute& find(const Column& column) const;

  Connection& connection_;
  Log& log_;
  TableName name_;
  AroundChange around_change_;
  // While the server's description stays the same, so do the next three members.
  std::optional<std::uint64_t> description_digest_;
  std::map<std::string, Attribute, std::less<>> attributes_;
  std::set<std::string> key_;
  bool needs_plain_sql_ = false;
  std::vector<std::string> missing_columns_;  // As actions of ALTER TABLE.
  std::set<std::string> missing_names_;
  std::optional<std::uint64_t> locked_in_;     // The number of a transaction.
  std::weak_ptr<StreamVersion> updated_last_;  // Empty once the types may have changed.
};

}  // namespace singerlake::postgres
