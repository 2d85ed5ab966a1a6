#include "singerlake/inspect/verify.hpp"

#include <mutex>

#include <fmt/core.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/inspect/chunk_checker.hpp"
#include "singerlake/inspect/schemas.hpp"
#include "singerlake/inspect/sql_names.hpp"
#include "singerlake/schema/merge.hpp"
#include "singerlake/schema/types.hpp"

namespace singerlake {
namespace {

Json renaming(const std::string& stream, Json::Member entry) {
  return Json::object({{"renames", Json::object({{stream, Json::object({std::move(entry)})}})}});
}

// Returns whether some versions have the key as a string, and others as a number.
bool mixes_types(const std::string& key, const std::vector<SchemaVersion>& versions) {
  std::set<bool> are_strings;
  for (const SchemaVersion& version : versions) {
    const TypeSet types(flatten_schema(version.message->schema()["properties"][key]));
    if (!types.is_any()) are_strings.insert(types.admits("string"));
  }
  return are_strings.size() > 1;
}

class TapVerifier {
 public:
  TapVerifier(Snapshot& lake, bool validates_records, Verification& result)
      : lake_(lake),
        result_(result),
        history_(lake.scope),
        validators_(validates_records ? lake.context.workers.pool.size() : 0) {}

  void run() {
    const ChunkScan scan(lake_);
    PlannedLoads loads(planned_versions(scan), lake_.transform);
    scan.for_each(Reading::whole, [&](const Chunk& chunk, std::size_t worker) {
      check_chunk(chunk, loads, worker);
    });
    scan.check_choice();
    for (const FolderHistory& folder : lake_.listing.histories) check_history(folder);

    const SchemaVersions streams = history_.versions();
    for (const auto& [stream, versions] : streams) {
      check_changes(stream, versions);
      std::set<const LoadCheck*> checked;
      for (const SchemaVersion& version : versions) {
        const LoadCheck& load = loads.check_for(*version.message);
        if (checked.insert(&load).second) check_schema(stream, version, load);
      }
    }
    check_table_names(streams);
    notices_.report(lake_.context.log);
    warn_of_unchecked();
  }

 private:
  // A record must fit the merged schema, so that has to be known before any record is checked.
  std::vector<const SchemaMessage*> planned_versions(const ChunkScan& scan) {
    SchemaHistory headers(lake_.scope);
    scan.for_each(Reading::header, [&](const Chunk& chunk, std::size_t worker) {
      try {
        headers.read(lake_.loader, chunk, worker, BadLines::skip);
      } catch (const Error& error) {
        if (!is_fault_of_file(error)) throw;  // Otherwise check_chunk reports it.
      }
    });
    return headers.messages();
  }

  static bool is_fault_of_file(const Error& error) {
    return error.kind() != ErrorKind::stopped && error.kind() != ErrorKind::exhausted;
  }

  void check_chunk(const Chunk& chunk, PlannedLoads& loads, std::size_t worker) {
    ValidatorCache* validators = validators_.empty() ? nullptr : &validators_[worker];
    if (validators != nullptr) validators->start_chunk();
    ChunkChecker checker(lake_, chunk, loads, validators);
    Notices notices;
    FileStat stat;
    try {
      stat = lake_.loader.stat(chunk);
      ChunkReader reader = lake_.loader.reader_for(chunk, stat, worker);
      reader.read_all(checker, notices);
      if (stat.size == 0)
        checker.findings.add({Finding::empty_chunk, lake_.listing.tap_id}, {chunk.key}, "");
      if (!checker.fits_history()) {
        checker.findings.add({Finding::history, lake_.listing.tap_id}, {chunk.key},
                             "its messages are not those that maintenance wrote");
      }
      const std::int64_t second = reader.fallback_time().first.seconds;
      history_.add(chunk, checker.sightings, {second, second});
    } catch (const Error& error) {
      if (!is_fault_of_file(error)) throw;
      // Lines that were decoded before the damage was noticed cannot be trusted, so their findings
      // are dropped.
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
    result_.bytes += stat.size;
  }

  void check_history(const FolderHistory& folder) {
    const auto note_file = [&](Finding finding, const std::string& name, std::string_view detail) {
      Findings one;
      one.add({finding, lake_.listing.tap_id}, {folder.folder + name}, detail);
      result_.findings.add(one);
    };
    if (folder.damage) {
      note_file(Finding::history,
                std::string(history_folder) + history_file_name(folder.stored.number),
                folder.damage->without_place());
    }
    for (const std::string& name : folder.missing)
      note_file(Finding::history, name, "the file is missing");
    for (const std::string& name : folder.changed)
      note_file(Finding::history, name, "the file has changed its size");
    for (const FileToRemove& file : folder.staged)
      note_file(Finding::unfinished_rewrite, file.name, "it is not committed");
    for (const FileToRemove& file : folder.replaced)
      note_file(Finding::unfinished_rewrite, file.name, "it has been replaced");
    for (const auto& [key, size] : folder.namesakes) {
      if (lake_.context.store.stat(key).size == size) {
        note_file(Finding::restored_chunk, key.substr(folder.folder.size()),
                  "it has the name and the size of an original chunk");
      }
    }
  }

  void check_changes(const std::string& stream, const std::vector<SchemaVersion>& versions) {
    const Json sure = renames_for(stream, versions, true);
    // Only the stream's first finding of a rename carries the suggested setting.
    Json renames = sure.is_null() ? Json() : Json::object({{"renames", sure}});
    const std::vector<std::string>& keys = lake_.transform.keys_of(*versions.back().message);
    const bool has_one_key = std::ranges::all_of(versions, [&](const SchemaVersion& version) {
      return std::ranges::is_permutation(lake_.transform.keys_of(*version.message), keys);
    });
    for (const SchemaVersion& version : versions) {
      for (const SchemaChange& change : version.changes) {
        const std::string detail =
            change.property + (change.property.empty() ? "" : ": ") + change.description;
        if (!change.new_name.empty())
          note(Finding::likely_rename, stream, version, detail, std::exchange(renames, Json()));
        if (change.change_class != ChangeClass::breaking || (change.kind == "key" && has_one_key))
          continue;
        note(change.kind == "key" ? Finding::key_change : Finding::type_replaced, stream, version,
             detail);
      }
    }
    for (const std::string& key : keys) {
      if (mixes_types(key, versions)) note(Finding::mixed_key_types, stream, versions.back(), key);
    }
  }

  void check_schema(const std::string& stream, const SchemaVersion& version,
                    const LoadCheck& load) {
    for (const LoadProblem& problem : load.schema_problems())
      note(problem.finding, stream, version, problem.detail);
    for (const NameProblem& problem : problems_of_column_names(load.column_names())) {
      const Json names = Json::object({{problem.name, Json::string(problem.replacement)}});
      note(Finding::column_name, stream, version, problem.detail,
           renaming(stream, {"properties", names}));
    }
  }

  void check_table_names(const SchemaVersions& streams) {
    std::vector<std::string> sent_names;
    std::map<std::string, std::string> stored_names;
    for (const auto& [stream, versions] : streams) {
      stored_names[sent_names.emplace_back(lake_.transform.renames.output_name(stream))] = stream;
    }
    for (const NameProblem& problem : problems_of_table_names(sent_names)) {
      const std::string& stream = stored_names.at(problem.name);
      const Finding finding = problem.kind == NameProblem::Kind::shared ? Finding::name_collision
                              : problem.kind == NameProblem::Kind::too_long ? Finding::long_name
                                                                            : Finding::table_name;
      note(finding, stream, streams.at(stream).front(), problem.detail,
           renaming(stream, {"stream", Json::string(problem.replacement)}));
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
    for (const ValidatorCache& of_worker : validators_)
      warnings.insert(of_worker.warnings().begin(), of_worker.warnings().end());
    for (const std::string& warning : warnings) lake_.context.log.warn(warning);
  }

  Snapshot& lake_;
  Verification& result_;
  SchemaHistory history_;
  std::vector<ValidatorCache> validators_;  // By worker.
  std::mutex mutex_;
  Notices notices_;
};

}  // namespace

Verification verify(const ReplayContext& context, bool validates_records) {
  Verification result;
  for_each_tap(context, [&](Snapshot& lake) { TapVerifier(lake, validates_records, result).run(); },
               {.wants_originals = false});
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
