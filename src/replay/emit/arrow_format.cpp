#include <algorithm>
#include <cstring>
#include <deque>
#include <unordered_map>

#include <fmt/format.h>

#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/columns/arrow_file.hpp"
#include "singerlake/columns/arrow_row.hpp"
#include "singerlake/json/scan.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/replay/emit/batch_format.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake {
namespace {

// The columns of one pass. A row starts with its index in `tables`, in four bytes.
struct ArrowTables {
  std::deque<std::vector<Column>> tables;
  std::unordered_map<std::size_t, std::uint32_t> by_identity;  // Of a stored version.
};

class ArrowRowEncoder : public RowEncoder {
 public:
  // The arguments must outlive the encoder.
  ArrowRowEncoder(const ArrowTables& tables, const Transform& transform)
      : tables_(tables), transform_(transform) {}

  std::string_view encode(const TimedMessage& message, std::string_view line) override {
    const MessageHeader& header = *message.header;
    if (header.schema != version_) use_columns_of(*header.schema);
    find_values(message.with_template(line));
    row_.clear();
    row_.append(table_);
    for (std::size_t index = 0; index < columns_.size();) {
      if (has_value_[index] == 0) {
        const std::size_t next = std::min(has_value_.find('\1', index), columns_.size());
        cells_.add_nulls(next - index);
        index = next;
      } else {
        add_cell(message, columns_[index], values_[index]);
        ++index;
      }
    }
    return row_.view();
  }

  std::string_view left_out() const override { return left_out_; }

 private:
  static constexpr std::size_t no_column = -1;

  void add_cell(const TimedMessage& message, const Column& column, std::string_view value) {
    if (column.source == ColumnSource::time_extracted) {
      return cells_.add_timestamp((message.time.seconds * microseconds_a_second) +
                                  (message.time.nanoseconds / 1000));
    }
    if (column.source == ColumnSource::table_version) value = message.header->table_version;
    if (const auto misfit = cells_.add(value.empty() ? "null" : value, column))
      throw refusal(column, value, *misfit);
  }

  void use_columns_of(const SchemaMessage& version) {
    const auto known = tables_.by_identity.find(version.identity);
    if (known == tables_.by_identity.end()) {
      throw Error(
          ErrorKind::usage,
          fmt::format("stream '{}' has a SCHEMA in the middle of a chunk, but the columns of "
                      "Arrow batches must be known before the first record",
                      version.stream->name))
          .with_remedy("Set trust_file_names: false, which reads every SCHEMA first");
    }
    version_ = &version;
    if (table_ == known->second && !columns_.empty()) return;
    table_ = known->second;
    columns_ = tables_.tables[table_];
    values_.resize(columns_.size());
    from_envelope_.clear();
    for (const Column& column : columns_) {
      from_envelope_ += static_cast<char>(column.source == ColumnSource::time_extracted ||
                                          column.source == ColumnSource::table_version);
    }
    index_of_.clear();
    planned_for_.reset();
  }

  // `likely` is tried first, because records mostly follow their schema's order.
  std::size_t column_of(std::string_view name, std::size_t likely) {
    if (likely < columns_.size() && columns_[likely].name == name) return likely;
    for (std::size_t index = index_of_.size(); index < columns_.size(); ++index)
      index_of_.emplace(columns_[index].name, index);
    const auto known = index_of_.find(name);
    return known == index_of_.end() ? no_column : known->second;
  }

  void find_values(RecordLine line) {
    has_value_ = from_envelope_;
    left_out_.clear();
    if (line.fitted != nullptr) return find_by_template(*line.fitted);
    std::size_t column = no_column;
    for (json::Parts parts(record_in(line)); const auto part = parts.next();) {
      const std::string_view name = json::unquote(part->quoted_key, name_);
      column = column_of(name, column + 1);
      keep(column, name, part->value);
    }
  }

  void find_by_template(const RecordTemplate& fitted) {
    const std::span<const std::string> names = fitted.names();
    if (std::exchange(planned_for_, fitted.edition()) != fitted.edition()) {
      plan_.clear();
      for (const std::string& name : names) plan_.push_back(column_of(name, plan_.size()));
    }
    for (std::size_t i = 0; i < plan_.size(); ++i) keep(plan_[i], names[i], fitted.value(i));
  }

  void keep(std::size_t column, std::string_view name, std::string_view value) {
    if (column != no_column) {
      values_[column] = value;
      has_value_[column] = 1;
    } else if (value != "null") {
      note_left_out(name);
    }
  }

  void note_left_out(std::string_view name) {
    if (left_out_.empty()) left_out_ = name.empty() ? R"("")" : name;
    if (name != "_sdc_deleted_at") return;
    // Without its marker, a deleted row would pass for a live one.
    throw Error(LineFlaw::other,
                "the record marks a deletion, but the schema lacks _sdc_deleted_at")
        .with_remedy("Declare that property in the stream's schema in a catalog");
  }

  Error refusal(const Column& column, std::string_view value, const Misfit& misfit) const {
    Error error(LineFlaw::other,
                fmt::format("the value{} of '{}' {}, so it does not fit its {} column",
                            transform_.masks.empty() ? ' ' + excerpt(value) : "", column.name,
                            misfit.reason, exact_name_of(column.stored)));
    if (column.source != ColumnSource::record) return error;
    const Json setting = Json::object(
        {{version_->stream->name, Json::object({{column.name, type_that_holds(value, column)}})}});
    return error.with_remedy("Choose another type with column_types, as in " + to_string(setting));
  }

  static Json type_that_holds(std::string_view value, const Column& column) {
    const auto number = Decimal::parse(value);
    if (!number || number->kind() != Decimal::Kind::finite ||
        column.declared.type < ValueType::bigint || column.declared.type > ValueType::numeric)
      return Json::string("text");
    const std::int64_t scale = std::max({-number->lowest_power(), column.stored.scale});
    if (std::max<std::int64_t>(number->highest_power() + 1, 0) + scale > digits_of_decimal128)
      return Json::string("text");
    return Json::string(exact_name_of({ValueType::numeric, false, digits_of_decimal128, scale}));
  }

  const ArrowTables& tables_;
  const Transform& transform_;
  GrowingBytes row_;
  ArrowRowWriter cells_{row_};
  // These two are by column. A value is stale unless its flag is set. A string of flags lets us
  // skip the nulls of a wide table quickly.
  std::string has_value_;
  std::vector<std::string_view> values_;
  std::string left_out_;
  std::string name_;

  // These belong to version_.
  const SchemaMessage* version_ = nullptr;
  std::uint32_t table_ = 0;
  std::span<const Column> columns_;
  std::string from_envelope_;  // Flags the columns that need no property.
  std::unordered_map<std::string_view, std::size_t> index_of_;  // It is filled when first needed.
  std::optional<std::uint64_t> planned_for_;                    // A template's edition.
  std::vector<std::size_t> plan_;  // The column for each property of that template.
};

void write_arrow_file(const ArrowTables& tables, const SpillBuffer& rows, ByteSink& file) {
  std::optional<ArrowFileWriter> writer;
  std::optional<std::uint32_t> table_of_file;
  // Each piece holds whole rows, because the sink wrote whole rows.
  CallingSink pieces([&](std::string_view piece) {
    for (std::uint32_t table = 0; !piece.empty(); piece.remove_prefix(1)) {
      std::memcpy(&table, piece.data(), sizeof table);
      piece.remove_prefix(sizeof table);
      ASSERT(table_of_file.value_or(table) == table);
      table_of_file = table;
      (writer ? *writer : writer.emplace(tables.tables.at(table), file)).take_row(piece);
      ASSERT(piece.starts_with('\n'));
    }
  });
  rows.copy_to(pieces);
  if (writer) writer->finish();
}

class ArrowFormat : public BatchFormat {
 public:
  ArrowFormat(const BatchOptions& batch, const Transform& transform)
      : batch_(batch), transform_(transform) {}

  std::string extension() const override { return ".arrow"; }

  RowEncoderFactory row_encoder(const PlannedSchemas& schemas) override {
    const auto tables = std::make_shared<ArrowTables>();
    schemas([&](const PlannedSchema& planned) {
      for (const SchemaMessage* version : planned.versions)
        tables->by_identity.emplace(version->identity, tables->tables.size());
      tables->tables.push_back(columns_of(planned));
    });
    tables_ = tables;
    return [&transform = transform_, tables] {
      return std::make_unique<ArrowRowEncoder>(*tables, transform);
    };
  }

  FileWriter file_writer() const override {
    return [tables = tables_](const SpillBuffer& rows, ByteSink& file) {
      write_arrow_file(*tables, rows, file);
    };
  }

 private:
  std::vector<Column> columns_of(const PlannedSchema& planned) const {
    ColumnChoices choices{.has_doubles = batch_.has_doubles};
    const auto chosen = batch_.column_types.find(planned.stream->name);
    if (chosen != batch_.column_types.end()) choices.types = chosen->second;
    std::vector<Column> columns = exact_columns_for(planned.schema, choices);
    for (const Column& column : columns) {
      if (!has_surrogate(column.name)) continue;
      throw Error(
          ErrorKind::usage,
          fmt::format("the property '{}' of stream '{}' cannot name an Arrow column, because "
                      "it holds half a surrogate pair",
                      column.name, planned.stream->name))
          .with_remedy("Give it another name with renames");
    }
    return columns;
  }

  const BatchOptions& batch_;
  const Transform& transform_;
  std::shared_ptr<const ArrowTables> tables_;
};

}  // namespace

std::unique_ptr<BatchFormat> arrow_format(const BatchOptions& batch, const Transform& transform) {
  return std::make_unique<ArrowFormat>(batch, transform);
}

}  // namespace singerlake
