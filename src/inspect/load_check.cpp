#include "singerlake/inspect/load_check.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/columns/column.hpp"
#include "singerlake/json/number.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/refs.hpp"
#include "singerlake/schema/repair.hpp"

namespace singerlake {
namespace {

// Limits of PostgreSQL. A longer key fits the index only if it compresses well.
constexpr std::size_t most_columns = 1600;
constexpr std::size_t longest_key = 2692;

// The target fills these columns, whatever the tap sends.
bool is_overwritten(std::string_view name) {
  return is_metadata_column(name) && name != "_sdc_deleted_at";
}

Json with_columns_of_target(Json schema) {
  schema = schema_for_validation(std::move(schema));
  if (schema["properties"].is_object()) {
    schema.find("properties")
        ->set("_sdc_deleted_at",
              Json::from_checked(R"({"type":["null","string"],"format":"date-time"})"));
  }
  return schema;
}

bool has_only(const Json& schema, std::initializer_list<std::string_view> keywords) {
  return std::ranges::all_of(schema.members(), [&](const Json::Member& member) {
    return is_one_of(member.key, keywords) || is_annotation(member.key) ||
           member.key.starts_with("x-");
  });
}

bool is_usable_key(std::string_view value) {
  return value.front() != '{' && value.front() != '[' && value.size() <= longest_key;
}

}  // namespace

LoadCheck::LoadCheck(const Json& schema, const std::vector<std::string>& keys) {
  Json repaired = with_columns_of_target(schema);
  for (const SchemaFlaw& flaw : repair_schema(repaired)) {
    schema_problems_.push_back({Finding::invalid_schema, "",
                                flaw.property + (flaw.property.empty() ? "" : ": ") + flaw.cause,
                                true});
  }
  if (!repaired.contains("properties")) {
    schema_problems_.push_back({Finding::no_properties});
    return;
  }
  repaired = with_columns_of_target(std::move(repaired));
  add_columns(repaired, keys);

  const std::size_t count = repaired["properties"].members().size();
  if (count > most_columns) {
    schema_problems_.push_back({Finding::too_many_columns, "",
                                counted(count, "column") + ", with those that the target adds"});
  }
  for (const std::string& key : keys) {
    if (!repaired["properties"].contains(key))
      schema_problems_.push_back({Finding::undeclared_key, key, key});
  }
}

void LoadCheck::add_columns(const Json& schema, const std::vector<std::string>& keys) {
  Json sanitized = schema;
  sanitize_schema(sanitized);
  Json resolved = inline_references(schema);
  const Json resolved_sanitized = inline_references(sanitized);
  // If the schema has a $ref at its top level, the resolved version may lack these properties.
  const auto property_of = [](const Json& version, std::size_t index) {
    const auto& properties = version["properties"].members();
    return index < properties.size() ? properties[index].value : Json();
  };

  std::unordered_map<std::string, std::shared_ptr<const Checks>> by_forms;
  const auto& properties = schema["properties"].members();
  for (std::size_t i = 0; i < properties.size(); ++i) {
    const auto& [name, property] = properties[i];
    if (is_overwritten(name)) continue;
    const std::vector forms{property, property_of(resolved, i), property_of(sanitized, i),
                            property_of(resolved_sanitized, i)};
    auto& checks = by_forms[to_string(Json::array(forms))];
    if (!checks) {
      const Rules rules(forms[0], forms[1]);
      checks = std::make_shared<Checks>(Checks{rules, {forms[2], forms[3]}, {forms[1], rules}});
    }
    index_of_.emplace(name, columns_.size());
    columns_.push_back({name, std::ranges::count(keys, name) > 0, checks});
  }

  if (Json* declared = resolved.find("properties")) {
    for (auto& member : declared->edit_members()) member.value = Json::object();
  }
  whole_.emplace(resolved, Dialect::python);
  whole_asks_only_for_names_ =
      has_only(resolved, {"type", "properties", "required", "additionalProperties"}) &&
      resolved["additionalProperties"].members().empty();
}

std::vector<std::string> LoadCheck::column_names() const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.push_back(column.name);
  return names;
}

void LoadCheck::check_whole(std::string_view record, std::vector<LoadProblem>& problems) const {
  if (const auto violation = whole_ ? whole_->check(record) : std::nullopt) {
    problems.push_back({Finding::failed_validation, "", violation->describe()});
  }
}

void LoadCheck::check_value(const Column& column, std::string_view value,
                            std::vector<LoadProblem>& problems) {
  const auto add = [&](Finding finding, const std::string& detail) {
    problems.push_back({finding, column.name, detail,
                        !column.is_key && column.checks->sanitized_rules.accept(value)});
  };
  const auto quoted = [&] { return fmt::format("{} is {}", column.name, excerpt(value)); };
  if (column.is_key && !is_usable_key(value)) return add(Finding::unfit_key, quoted());
  // A null key, NaN and Infinity are reported as other kinds of finding.
  const bool is_number = json::is_number(value);
  if (is_number ? !is_digit(value.back()) : column.is_key && value == "null") return;

  const ColumnType& type = column.checks->rules.fit.column();
  if (!column.checks->rules.fit.accepts(value)) {
    if (is_number && type == ColumnType{ValueType::bigint} && !ColumnFit(type).accepts(value))
      return add(Finding::big_integer, quoted());
    return add(Finding::unfit_value,
               quoted() + ", which " + column.checks->rules.fit.refusal(value));
  }
  auto violation = column.checks->rules.validator.check(value);
  if (!violation) return;
  if (is_number && type.is_integer() && !json::is_plain_integer(value) &&
      json::is_whole_number(value)) {
    return add(Finding::float_as_integer, quoted());
  }
  violation->path = column.name + (violation->path.empty() ? "" : ".") + violation->path;
  add(Finding::failed_validation, violation->describe());
}

inline bool LoadCheck::QuickPass::passes(std::string_view value) const {
  const Test test = by_first_byte_[value.front()];
  if (test == Test::none) return true;
  if (test == Test::fit) return fit_.accepts(value);
  if (test == Test::all_rules || value.size() > (test == Test::short_integer ? safe_digits_ : 100))
    return false;
  // Among the characters of a JSON number, only the exponent's letter sorts after '9'. So this
  // refuses an exponent, and also a decimal point if an integer is expected.
  bool is_plain = true;
  for (const char c : value) is_plain &= c <= '9' && (c != '.' || test == Test::plain_number);
  return is_plain;
}

inline void LoadCheck::check_quickly(const Column& column, std::string_view value,
                                     std::vector<LoadProblem>& problems) {
  if (!column.checks->quick.passes(value) || (column.is_key && !is_usable_key(value)))
    check_value(column, value, problems);
}

void LoadCheck::RecordChecker::check(RecordLine line, std::vector<LoadProblem>& problems) {
  if (line.fitted != nullptr) return check_by_template(*line.fitted, problems);
  const std::string_view record = record_in(line);
  check_.check_whole(record, problems);
  const std::vector<Column>& columns = check_.columns_;
  std::string scratch;
  // Records mostly follow their schema's order, so the next column is tried first.
  std::size_t index = 0;
  for (json::Parts parts(record); const auto part = parts.next();) {
    const std::string_view name = json::unquote(part->quoted_key, scratch);
    if (index >= columns.size() || columns[index].name != name) {
      const auto known = check_.index_of_.find(std::string(name));
      if (known == check_.index_of_.end()) continue;
      index = known->second;
    }
    const Column& column = columns[index++];
    check_quickly(column, part->value, problems);
  }
}

void LoadCheck::RecordChecker::check_by_template(const RecordTemplate& fitted,
                                                 std::vector<LoadProblem>& problems) {
  if (std::exchange(edition_, fitted.edition()) != fitted.edition()) {
    names_have_passed_ = false;
    columns_by_value_.clear();
    for (std::size_t index = 0; index < fitted.names().size(); ++index) {
      const auto known = check_.index_of_.find(fitted.names()[index]);
      if (known != check_.index_of_.end()) columns_by_value_.emplace_back(index, known->second);
    }
  }
  if (!names_have_passed_) {
    const std::size_t problems_before = problems.size();
    check_.check_whole(fitted.record(), problems);
    names_have_passed_ = check_.whole_asks_only_for_names_ && problems.size() == problems_before;
  }
  for (const auto& [value_index, column_index] : columns_by_value_) {
    check_quickly(check_.columns_[column_index], fitted.value(value_index), problems);
  }
}

LoadCheck::QuickPass::QuickPass(const Json& resolved, const Rules& rules) : fit_(rules.fit) {
  const auto allow = [&](std::string_view first_bytes, Test test) {
    for (const char byte : first_bytes) by_first_byte_.at(byte) = test;
  };
  for (const std::string_view only_value : {"null", "true", "false"}) {
    if (rules.accept(only_value)) allow(only_value.substr(0, 1), Test::none);
  }
  if (!has_only(resolved, {"type", "format", "precision", "scale"})) return;

  const ColumnType& column = rules.fit.column();
  if (!rules.validator.check(R"("")"))
    allow("\"", rules.fit.accepts(R"("any text")") ? Test::none : Test::fit);
  if (column == ColumnType{ValueType::numeric} && rules.accept("0.5")) {
    allow("-0123456789", Test::plain_number);
  } else if (column.is_integer() && rules.accept("0")) {
    allow("-0123456789", Test::short_integer);
    safe_digits_ = column.type == ValueType::bigint ? 18 : 4;
  }
}

}  // namespace singerlake
