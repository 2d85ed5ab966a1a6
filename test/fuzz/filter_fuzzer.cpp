// Any where, mask or column_types is refused with an Error, or works on any record.
#include "singerlake/base/text.hpp"
#include "singerlake/columns/arrow_file.hpp"
#include "singerlake/json/check.hpp"
#include "singerlake/replay/options/options.hpp"

#include "fuzz/fuzzing.hpp"
#include "support/memory_store.hpp"

namespace singerlake::testing {
namespace {

bool matches(const Conditions& conditions, std::string_view record) {
  std::vector<std::string_view> values;
  for (const std::string& name : conditions.properties())
    values.push_back(json::find_member(record, name));
  Conditions::Scratch scratch;
  return conditions.all_hold_for(values, scratch);
}

// Returns whether all that the mask names at the top is a hash or null.
bool is_hidden(const Json& record, const Mask& mask) {
  return std::ranges::all_of(mask.parts, [&](const Mask& part) {
    const Json& value = record[part.name];
    return part.method == Mask::Method::none || value.is_null() || value.text().size() == 64;
  });
}

void write_as_arrow(std::string_view record, const std::vector<Column>& columns) {
  GrowingBytes row;
  ArrowRowWriter cells(row);
  for (const Column& column : columns) {
    const std::string_view value = json::find_member(record, column.name);
    if (cells.add(value.empty() ? "null" : value, column)) return;
  }
  StringSink file;
  ArrowFileWriter writer(columns, file);
  std::string_view rest = row.view();
  writer.take_row(rest);
  writer.finish();
  require(rest.empty());
}

}  // namespace

// The first line has the settings and a schema, and the second is a record of the stream s.
void try_input(const std::string& input) {
  const std::vector<std::string_view> lines = split(input, '\n');
  if (lines.size() < 2 || json::check(lines[0]).flaw || !lines[1].starts_with('{') ||
      json::check(R"({"record":)" + std::string(lines[1]) + '}').flaw || json::check(lines[1]).flaw)
    return;
  const Json settings = Json::from_checked(lines[0]);
  ReplayOptions options;
  BatchOptions& batch =
      options.output.batch.emplace(Json::parse(R"({"encoding":{"format":"arrow"}})"), "/");
  try {
    options.use_where(settings["where"]);
    options.use_mask(settings["mask"]);
    options.use_column_types(settings["column_types"]);
  } catch (const Error& error) {
    return require(error.kind() == ErrorKind::usage);
  }
  // White space must make no difference.
  require(matches(options.scope.where["s"], lines[1]) ==
          matches(options.scope.where["s"], "{ " + std::string(lines[1].substr(1))));

  const Mask& mask = options.transform.masks["s"];
  Masker masker("secret");
  const std::string line = R"({"record":)" + std::string(lines[1]) + '}';
  require(is_hidden(Json::parse(masker.apply({line}, mask))["record"], mask));
  write_as_arrow(lines[1], exact_columns_for(masked_schema(settings["schema"], mask),
                                             {batch.column_types["s"]}));
}

}  // namespace singerlake::testing
