#include "singerlake/singer/interner.hpp"

#include <algorithm>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/schema/types.hpp"
#include "singerlake/singer/line_editor.hpp"

namespace singerlake {
namespace {

SchemaMessage read_schema(std::string_view line, const Envelope& envelope) {
  const Json stored = Json::from_checked(line);
  SchemaMessage result{.keys = key_names_in(stored["key_properties"])};
  const std::string key_list = to_string(Json::strings(result.keys));

  splice_members(result.line, line, [&](std::string_view key, std::string_view value) {
    const bool fix_type = key == "type" && !envelope.type_is_upper_case;
    const bool fix_keys = key == "key_properties" && !value.starts_with('[');
    if (fix_type) result.line += R"("SCHEMA")";
    if (fix_keys) result.line += key_list;
    return fix_type || fix_keys;
  });
  if (!stored.contains("key_properties")) append_member(result.line, R"("key_properties")", "[]");
  result.message = result.line == line ? stored : Json::from_checked(result.line);
  return result;
}

}  // namespace

const Stream& Interner::stream(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = streams_.find(name); known != streams_.end()) return known->second;
  if (streams_.size() == most_streams) {
    throw Error(ErrorKind::usage, "one run can handle at most " + counted(most_streams, "stream"))
        .with_remedy("Choose fewer with --stream, and run once for each part");
  }
  return streams_.emplace(name, Stream{std::string(name), streams_.size()}).first->second;
}

std::set<std::string> Interner::stream_names() {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names;
  for (const auto& each : streams_) names.insert(each.first);
  return names;
}

const SchemaMessage& Interner::schema(std::string_view line, const Envelope& envelope) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = schemas_.find(line); known != schemas_.end()) return *known->second;
  }
  SchemaMessage schema = read_schema(line, envelope);
  schema.stream = &stream(envelope.stream);
  if (edit_ && edit_(schema.stream->name, schema.message)) {
    schema.line = to_string(schema.message);
    schema.keys = key_names_in(schema.message["key_properties"]);
  }
  schema.line.shrink_to_fit();
  const std::uint64_t digest = digest_of(to_string(schema.message, JsonStyle::canonical));

  const std::scoped_lock lock(mutex_);
  if (const auto known = schemas_.find(line); known != schemas_.end()) return *known->second;
  SchemaMessage& kept = messages_.emplace_back(std::move(schema));
  const auto [begin, end] = identities_.equal_range(digest);
  const auto alike = std::find_if(
      begin, end, [&](const auto& each) { return each.second->message == kept.message; });
  kept.identity = alike != end ? alike->second->identity : identities_.size();
  if (alike == end) identities_.emplace(digest, &kept);
  schemas_.emplace(kept.line == line ? kept.line : stored_lines_.emplace_back(line), &kept);
  return kept;
}

std::vector<const SchemaMessage*> Interner::schemas_after(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  std::vector<const SchemaMessage*> later;
  for (std::size_t index = count; index < messages_.size(); ++index)
    later.push_back(&messages_[index]);
  return later;
}

const MessageHeader& Interner::header(const MessageHeader& value) {
  const std::scoped_lock lock(mutex_);
  return headers_
      .try_emplace({value.type, value.stream, value.schema, value.table_version, value.stands_for},
                   value)
      .first->second;
}

}  // namespace singerlake
