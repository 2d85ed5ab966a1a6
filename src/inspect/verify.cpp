#include "singerlake/inspect/verify.hpp"

#include <mutex>

#include <fmt/core.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/inspect/chunk_checker.hpp"
#include "singerlake/inspect/schemas.hpp"
#include "singerlake/singer/schema_merge.hpp"
#include "singerlake/singer/schema_refs.hpp"

namespace singerlake {
namespace {

constexpr std::size_t longest_table_name = 63;

// The streams that load into each.
using Tables = std::map<std::string, std::vector<std::string>>;

std::string table_name_of(const std::string& stream) {
  return stream.substr(stream.rfind('-') + 1);
}

Json renaming_for_table(const std::string& stream, const Tables& tables) {
  std::string name = stream;
  std::ranges::replace(name, '-', '_');
  if (name.size() > longest_table_name || tables.contains(name)) {
    name = fmt::format("{}_{:.8}", first_bytes(name, longest_table_name - 9),
                       to_hex(digest_of(stream)));
  }
  return Json::object(
      {{"renames", Json::object({{stream, Json::object({{"stream", Json::string(name)}})}})}});
}

class TapVerifier {
 public:
  TapVerifier(LakeSession& lake, const Inspection& inspection, bool validates_records,
              Verification& result)
      : lake_(lake),
        inspection_(inspection),
        result_(result),
        history_(inspection.options),
        validators_(validates_records ? lake.pool.size() : 0) {}

  void run() {
    read_chunks(lake_, inspection_, Reading::whole,
                [this](const Chunk& chunk, std::size_t worker) { check_chunk(chunk, worker); });
    const SchemaVersions streams = history_.versions();
    for (const auto& [stream, versions] : streams) check_versions(stream, versions);
    check_names(streams);
    notices_.report(inspection_.log);
    warn_of_unchecked();
  }

 private:
  void check_chunk(const Chunk& chunk, std::size_t worker) {
    ChunkChecker checker(lake_.listing, chunk, inspection_.options,
                         validators_.empty() ? nullptr : &validators_[worker]);
    Notices notices;
    FileFacts facts;
    try {
      facts = lake_.loader.describe(chunk);
      ChunkReader reader = lake_.loader.reader_for(chunk, facts, worker);
      reader.read_all(checker, notices);
      if (facts.size == 0)
        checker.findings.add({Finding::empty_chunk, lake_.listing.tap_id}, {chunk.key}, "");
      const std::int64_t second = reader.fallback_time().first.seconds;
      history_.add(chunk, checker.sightings, {second, second});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::stopped || error.kind() == ErrorKind::exhausted) throw;
      // What came out of it before the damage showed means nothing.
      checker.start_over();
      checker.findings.add(
          {error.is_about_content() ? Finding::damaged : Finding::unreadable, lake_.listing.tap_id},
          {chunk.key}, error.without_place());
    }
    const std::scoped_lock lock(mutex_);
    result_.findings.add(checker.findings);
    notices_.add(notices);
    ++result_.chunks;
    result_.records += checker.records;
    result_.bytes += facts.size;
  }

  void check_versions(const std::string& stream, const std::vector<SchemaVersion>& versions) {
    const Json sure = renames_for(stream, versions, true);
    Json renames;
    if (!sure.is_null()) renames = Json::object({{"renames", sure}});
    for (const SchemaVersion& version : versions) {
      for (const SchemaChange& change : version.changes) {
        const std::string detail =
            change.property + (change.property.empty() ? "" : ": ") + change.description;
        if (!change.new_name.empty())
          note(Finding::likely_rename, stream, version, detail, renames);
        if (change.change_class != ChangeClass::breaking) continue;
        note(change.kind == "key" ? Finding::key_change : Finding::type_replaced, stream, version,
             detail);
      }
      if (!flatten_schema(inline_references(version.message->schema())).contains("properties")) {
        note(Finding::no_properties, stream, version, "");
      }
    }
  }

  void check_names(const SchemaVersions& streams) {
    Tables by_table;
    for (const auto& each : streams)
      by_table[table_name_of(inspection_.options.renames.output_name(each.first))].push_back(
          each.first);
    for (const auto& [table, sharers] : by_table) {
      for (const std::string& stream : sharers) {
        const SchemaVersion& first = streams.at(stream).front();
        if (table.size() > longest_table_name) {
          note(Finding::long_name, stream, first, "", renaming_for_table(stream, by_table));
        } else if (sharers.size() > 1 && stream != table) {
          note(Finding::name_collision, stream, first,
               fmt::format("{} all load into {}", list_for_people(sharers), table),
               renaming_for_table(stream, by_table));
        }
      }
    }
  }

  void note(Finding finding, const std::string& stream, const SchemaVersion& version,
            const std::string& detail, const Json& settings = {}) {
    Findings one;
    one.add({finding, lake_.listing.tap_id, stream}, {version.first_file}, detail, settings);
    result_.findings.add(one);
  }

  void warn_of_unchecked() {
    std::set<std::string> warnings;
    for (const Validators& of_worker : validators_) {
      for (const auto& [version, validator] : of_worker) {
        if (const auto warning = validator.warning(version->stream->name))
          warnings.insert(*warning);
      }
    }
    for (const std::string& warning : warnings) inspection_.log.warn(warning);
  }

  LakeSession& lake_;
  const Inspection& inspection_;
  Verification& result_;
  SchemaHistory history_;
  std::vector<Validators> validators_;  // By worker.
  std::mutex mutex_;
  Notices notices_;
};

}  // namespace

Verification verify(const Inspection& inspection, bool validates_records) {
  Verification result;
  for_each_tap(inspection, [&](LakeSession& lake) {
    TapVerifier(lake, inspection, validates_records, result).run();
  });
  return result;
}

Json to_json(const Verification& verification) {
  const Findings& findings = verification.findings;
  return versioned({{"sound", Json::boolean(findings.fault_count() == 0)},
                    {"chunks", Json::count(verification.chunks)},
                    {"records", Json::count(verification.records)},
                    {"bytes", Json::count(verification.bytes)},
                    {"faults", findings.to_json(true)},
                    {"warnings", findings.to_json(false)},
                    {"settings", findings.settings()}});
}

void print(const Verification& verification, Page& page) {
  const Findings& findings = verification.findings;
  findings.print(page);
  const bool is_sound = findings.fault_count() == 0;
  page.add(is_sound ? "Sound" : "Not sound", is_sound ? Page::Ink::green : Page::Ink::red)
      .add(": ");
  page.wrap(fmt::format("{} and {} in {}, {} ({}).", counted(findings.fault_count(), "fault"),
                        counted(findings.warning_count(), "warning"),
                        counted(verification.records, "record"),
                        counted(verification.chunks, "chunk"), format_size(verification.bytes)));
}

}  // namespace singerlake
