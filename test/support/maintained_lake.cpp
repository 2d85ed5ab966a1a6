#include "support/maintained_lake.hpp"

#include "singerlake/inspect/verify.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/store/local_writer.hpp"

namespace singerlake::testing {

void DiskStore::list(const Visit& visit) const {
  for (std::string path; before_read(), !(path = disk_.next_file(path)).empty();) {
    if (path.find("/.") == std::string::npos) visit(path.substr(location("").size()));
  }
}

std::unique_ptr<ByteSource> DiskStore::open(const std::string& key,
                                            const FileStat& expected) const {
  auto [bytes, stat] = find(key);
  if (stat != expected) throw changed_after_listing();
  return std::make_unique<StringSource>(std::move(bytes));
}

FakeDisk::Stored DiskStore::find(const std::string& key) const {
  before_read();
  if (auto file = disk_.find_file(location(key))) return std::move(*file);
  throw Error(ErrorKind::io, "the file is gone");
}

Maintenance compacting(CompactOptions options) {
  return [=](const MaintenanceContext& context) { return compact(context, options); };
}

Maintenance expiring(ExpireOptions options) {
  return [options = std::move(options)](const auto& context) { return expire(context, options); };
}

Maintenance erasing(const std::string& where) {
  return [=](const MaintenanceContext& context) { return erase(context, Json::parse(where)); };
}

Maintained MaintainedLake::maintain(const Maintenance& command, bool applies) const {
  const DiskStore reader(*disk);
  LocalWriter writer("/lake", disk);
  const ReplayOptions reading = TestLake().options;
  Workers workers(reading.resources);
  StringSink errors;
  Log log(errors, "test");
  log.configure({.level = LogLevel::warning});
  Progress progress;
  Maintained result;
  result.error = error_of([&] {
    result.report = command({{reader, reading, workers, log, progress, {}}, writer, applies});
  });
  result.log = errors.text;
  return result;
}

Strings MaintainedLake::records(const State& state) const {
  TestLake consumer;
  consumer.state = state;
  const Replayed replayed = replay_for(consumer);
  REQUIRE(replayed.error_text() == "no error");
  return replayed.lines("RECORD");
}

Strings MaintainedLake::chunk_keys() const {
  Strings all = keys();
  std::erase_if(all, [](const auto& key) { return key.find(".singer") == std::string::npos; });
  return all;
}

std::string MaintainedLake::findings() const {
  const DiskStore store(*disk);
  const Findings found = TestLake().inspect([&](const ReplayContext& given) {
    const auto& [unused, reading, workers, log, progress, stop] = given;
    return verify({store, reading, workers, log, progress, stop}, false).findings;
  });
  std::string kinds;
  for (const bool faults : {true, false}) {
    const Json groups = found.to_json(faults);
    for (const Json& group : groups.items()) kinds += group["kind"].text() + ' ';
  }
  return kinds;
}

MaintainedLake MaintainedLake::on(std::shared_ptr<FakeDisk> other) const {
  MaintainedLake lake = *this;
  lake.disk = std::move(other);
  return lake;
}

}  // namespace singerlake::testing
