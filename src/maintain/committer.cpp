#include "singerlake/maintain/committer.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"

namespace singerlake {
namespace {

// A writer's own numbers are far below these, and a bookmark's must stay below 2^53.
History::Reservation random_reservation(std::size_t count) {
  constexpr std::uint64_t least = std::uint64_t{1} << 40;
  return {least + (random_id() % least), count};
}

class DryRun : public Committer {
 public:
  void recover() override {}
  History::Reservation begin(const std::string& /*stream*/, std::size_t count) override {
    return random_reservation(count);
  }
  void stage(const std::string& /*name*/, const std::function<void(ByteSink&)>& content) override {
    CallingSink nowhere([](std::string_view /*bytes*/) {});
    content(nowhere);
  }
  void commit(std::vector<Replacement> /*replacements*/,
              const std::string& /*partial_version*/) override {}
};

class LakeCommitter : public Committer {
 public:
  LakeCommitter(const MaintenanceContext& context, const StreamFiles& stream)
      : lake_(context.lake),
        store_(context.store),
        stream_(stream),
        folder_(stream.folder),
        history_folder_(folder_ + std::string(history_folder)),
        number_(stream.history.stored.number) {}
  LakeCommitter(const LakeCommitter&) = delete;
  LakeCommitter& operator=(const LakeCommitter&) = delete;

  ~LakeCommitter() override {
    try {
      if (!staged_.empty()) store_.remove(folder_, staged_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run deletes them.
    }
  }

  void recover() override {
    const FolderHistory& found = stream_.history;
    if (number_ == 0) return;
    if (!found.stored.history->replaced.empty() || !found.staged.empty() ||
        !found.missing.empty() || !found.changed.empty()) {
      check_store();
      store_.remove(folder_, found.replaced);
      history().replaced.clear();
      std::erase_if(history().chunks, std::bind_front(&LakeCommitter::is_lost, this));
      // From here on, the run that staged those chunks can no longer commit them.
      publish_history();
      store_.remove(folder_, found.staged);
    }
    remove_where(folder_, is_marked_draft);
    remove_old_histories();
  }

  History::Reservation begin(const std::string& stream, std::size_t count) override {
    ASSERT(staged_.empty());
    check_store();
    history().stream = stream;
    history().reserved.push_back(random_reservation(count));
    publish_history();
    return history().reserved.back();
  }

  void stage(const std::string& name, const std::function<void(ByteSink&)>& content) override {
    const auto draft = store_.marked_draft_in(folder_);
    content(*draft);
    if (!draft->publish_as(name))
      throw Error(ErrorKind::io, store_.location(folder_ + name) + " exists already");
    staged_.push_back({name});
  }

  void commit(std::vector<Replacement> replacements, const std::string& partial_version) override {
    check_files(replacements);
    const std::vector<FileToRemove> old_files = record(std::move(replacements));
    if (!partial_version.empty()) history().partial_version = partial_version;
    history().reserved.pop_back();
    require_no_later_history();
    // If the commit reports a failure, it may still have happened, so the new chunks must stay.
    staged_.clear();
    publish_history();

    store_.remove(folder_, old_files);
    history().replaced.clear();
    publish_history();
  }

 private:
  static bool is_marked_draft(const std::string& name) {
    return name.starts_with(marked_draft_prefix);
  }

  // The copy is made only for a stream that changes.
  History& history() {
    return history_ ? *history_ : history_.emplace(*stream_.history.stored.history);
  }

  void check_store() {
    if (!std::exchange(has_checked_store_, true)) store_.check_rewritable(history_folder_);
  }

  bool is_lost(const RewrittenChunk& chunk) const {
    const bool is_missing = stream_.history.missing.contains(chunk.name);
    if (!is_missing && !stream_.history.changed.contains(chunk.name)) return false;
    lake_.log.warn(fmt::format("{} has been {}, so it is taken out of the history",
                               store_.location(folder_ + chunk.name),
                               is_missing ? "deleted" : "changed"));
    return true;
  }

  void publish_history() {
    const auto draft = store_.marked_draft_in(history_folder_);
    write_history(history(), *draft);
    if (!draft->publish_as(history_file_name(++number_))) throw taken_over();
    // The number may have been free only because a later run has deleted that history.
    require_no_later_history();
    remove_old_histories();
  }

  void require_no_later_history() {
    for (const std::string& name : store_.names_in(history_folder_)) {
      if (history_number_of(name) > number_) throw taken_over();
    }
  }

  Error taken_over() const {
    return Error(ErrorKind::io,
                 fmt::format("another maintenance run has taken over stream '{}'", stream_.name));
  }

  void remove_old_histories() {
    remove_where(history_folder_, [this](const std::string& name) {
      const std::uint64_t number = history_number_of(name);
      return (number > 0 && number < number_) || is_marked_draft(name);
    });
  }

  void remove_where(const std::string& folder, const auto& is_unwanted) {
    std::vector<FileToRemove> files;
    for (const std::string& name : store_.names_in(folder)) {
      if (is_unwanted(name)) files.push_back({name});
    }
    if (!files.empty()) store_.remove(folder, files);
  }

  // Reads each new chunk back from the store, and checks that the old ones are as they were read.
  void check_files(const std::vector<Replacement>& replacements) const {
    const Store& store = lake_.store;
    std::set<std::string, std::less<>> listed;
    store.list_folder(folder_, [&](std::string_view key) { listed.emplace(key); });
    const auto check = [&](const std::string& name, const auto& is_as_expected) {
      const std::string key = folder_ + name;
      try {
        if (listed.contains(key) && is_as_expected(key, store.stat(key))) return;
      } catch (const Error& error) {
        throw error.at({store.location(key)});
      }
      throw Error(ErrorKind::io, "the file is missing or has changed, so nothing was replaced")
          .at({store.location(key)});
    };
    lake_.workers.pool.for_each_index(replacements.size(), [&](std::size_t i, std::size_t worker) {
      const auto& [old_files, successor] = replacements[i];
      for (const StoredFile* file : old_files)
        check(file->name(), [&](const auto& /*key*/, FileStat stat) { return stat == file->stat; });
      if (successor.name.empty()) return;
      check(successor.name, [&, &expected = successor](const std::string& key, FileStat stat) {
        return stat.size == expected.size &&
               digest_of_messages(store.open(key, stat), lake_.workers.readers[worker],
                                  lake_.stop) == expected.digest;
      });
    });
  }

  // Enters the replacements in the history, and returns the files to delete.
  std::vector<FileToRemove> record(std::vector<Replacement> replacements) {
    History& next = history();
    std::vector<FileToRemove> old_files;
    for (const auto& [files, successor] : replacements) {
      for (const StoredFile* file : files) {
        next.replaced[file->name()] = {file->stat, file->found().digest, successor.name};
        old_files.push_back({file->name(), file->stat});
        replaced_.insert(file);
      }
    }
    std::erase_if(next.chunks, [&](const auto& each) { return next.replaced.contains(each.name); });
    for (auto& [files, successor] : replacements) {
      // All originals that have no file share one entry, which comes first.
      if (!successor.name.empty()) {
        next.chunks.push_back(std::move(successor));
      } else if (next.chunks.empty() || !next.chunks.front().name.empty()) {
        next.chunks.insert(next.chunks.begin(), std::move(successor));
      } else {
        std::ranges::move(successor.originals, std::back_inserter(next.chunks.front().originals));
      }
    }
    record_neighbours();
    return old_files;
  }

  // Without these entries, readers would take such chunks for newer than the originals.
  void record_neighbours() {
    std::set<SecondRange> ranges;
    for (const RewrittenChunk& chunk : history().chunks) {
      for (const OriginalChunk& original : chunk.originals) ranges.insert(original.range);
    }
    history().neighbours.clear();
    for (const StoredFile& file : stream_.files) {
      const Chunk& chunk = file.front();
      if (chunk.rewritten == nullptr && !replaced_.contains(&file) &&
          (ranges.contains(file.range) || chunk.file_name() != file.name()))
        history().neighbours[file.name()] = {std::string(chunk.file_name()), chunk.sequence};
    }
  }

  const ReplayContext lake_;
  RewritableStore& store_;
  const StreamFiles& stream_;
  const std::string& folder_;
  const std::string history_folder_;
  std::uint64_t number_;  // Of the latest history that this run has read or written.
  std::optional<History> history_;
  bool has_checked_store_ = false;
  std::vector<FileToRemove> staged_;
  std::set<const StoredFile*> replaced_;
};

}  // namespace

std::unique_ptr<Committer> make_committer(const MaintenanceContext& context,
                                          const StreamFiles& stream) {
  if (!context.applies) return std::make_unique<DryRun>();
  return std::make_unique<LakeCommitter>(context, stream);
}

}  // namespace singerlake
