#include "singerlake/lake/history_listing.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include <fmt/format.h>

#include "singerlake/base/size.hpp"
#include "singerlake/base/worker_pool.hpp"

namespace singerlake {
namespace {

std::string_view folder_of(std::string_view key) {
  return key.substr(0, key.rfind('/') + 1);
}

std::string_view name_in(std::string_view key) {
  return key.substr(key.rfind('/') + 1);
}

// Works out which files of one folder count.
class FolderReconciler {
 public:
  FolderReconciler(const Store& store, std::string folder) : store_(store) {
    result.folder = std::move(folder);
  }

  // Makes `known` the history that was in force for the whole of a listing. That is the caller's
  // listing if `known` is still current, and otherwise a new one.
  void read_history(StoredHistory& known) {
    for (std::uint64_t number = last_number();;) {
      try {
        if (!load(number, known)) break;
      } catch (const Error& error) {
        if (const std::uint64_t later = last_number(); later != number) {
          number = later;
          continue;
        }
        const Place place{store_.location(key_of_history(number))};
        if (!error.is_about_content()) throw error.at(place);
        result.damage = error.at(place);
        known = {number};
        break;
      }
      store_.list_folder(result.folder, [&, &keys = fresh_keys_.emplace()](std::string_view key) {
        keys.emplace(key);
      });
      const std::uint64_t afterwards = last_number();
      if (std::exchange(number, afterwards) == afterwards) break;
    }
    result.stored = known;
  }

  bool has_listed() const { return fresh_keys_.has_value(); }

  void reconcile(Listing& listing) {
    const Chunk model = chunks.front();
    if (fresh_keys_) renew_chunks(model, *fresh_keys_);
    find_rewritten();
    std::erase_if(chunks, [this](const Chunk& chunk) { return is_left_over(chunk); });
    order_among_originals();
    std::ranges::move(chunks, std::back_inserter(listing.chunks));
    for (const RewrittenChunk& each : history().chunks) {
      if (!each.name.empty()) continue;
      listing.emptied.push_back({result.folder, std::string(folder_of(model.path)),
                                 model.folder_index, each.range_of_originals(), 0, &each});
    }
  }

  std::vector<Chunk> chunks;
  FolderHistory result;

 private:
  const History& history() const { return *result.stored.history; }

  std::string key_of_history(std::uint64_t number) const {
    return result.folder + std::string(history_folder) + history_file_name(number);
  }

  std::uint64_t last_number() const {
    std::uint64_t last = 0;
    store_.list_folder(result.folder + std::string(history_folder), [&](std::string_view key) {
      last = std::max(last, history_number_of(name_in(key)));
    });
    return last;
  }

  // Returns false if `known` is that history already.
  bool load(std::uint64_t number, StoredHistory& known) const {
    StoredHistory found{number};
    if (number > 0) found.stat = store_.stat(key_of_history(number));
    if (number > 0 && known.number == number && known.stat == found.stat) return false;
    if (number > 0) {
      found.history = std::make_shared<History>(
          singerlake::read_history(*store_.open(key_of_history(number), found.stat)));
    }
    known = std::move(found);
    return true;
  }

  // Maintenance takes only folders whose chunks all suggest one stream, so any serves as a model.
  void renew_chunks(const Chunk& model, std::unordered_set<std::string>& keys) {
    std::erase_if(chunks, [&](const Chunk& chunk) { return keys.erase(chunk.key) == 0; });
    for (const std::string& key : keys) {
      const ChunkName name = parse_chunk_name(name_in(key));
      if (role_of(name_in(key)) != FileRole::chunk || !name.range) continue;
      chunks.push_back({key, std::string(folder_of(model.path)).append(name_in(key)),
                        model.folder_index, name.range, name.sequence});
    }
  }

  FileStat stat_of(const Chunk& chunk) const {
    try {
      return store_.stat(chunk.key);
    } catch (const Error& error) {
      throw error.at({store_.location(chunk.key)});
    }
  }

  void find_rewritten() {
    std::unordered_map<std::string_view, Chunk*> by_name;
    for (Chunk& chunk : chunks) by_name.emplace(name_in(chunk.key), &chunk);
    for (const RewrittenChunk& each : history().chunks) {
      if (each.name.empty()) continue;
      const auto listed = by_name.find(each.name);
      if (listed == by_name.end() || stat_of(*listed->second).size != each.size) {
        (listed == by_name.end() ? result.missing : result.changed).insert(each.name);
        continue;
      }
      listed->second->rewritten = &each;
      listed->second->named_range = each.range_of_originals();
      listed->second->sequence = each.originals.front().sequence;
    }
  }

  // Returns whether an unfinished rewrite has left the file, and notes it if so.
  bool is_left_over(const Chunk& chunk) {
    const std::string name(name_in(chunk.key));
    if (chunk.rewritten == nullptr &&
        std::ranges::any_of(history().reserved,
                            [&](const auto& numbers) { return numbers.holds(chunk.sequence); })) {
      result.staged.push_back({name});
      return true;
    }
    const auto replaced = history().replaced.find(name);
    if (replaced == history().replaced.end() || result.missing.contains(replaced->second.successor))
      return false;
    const auto stat = stat_if_still_old(chunk, replaced->second);
    if (stat) result.replaced.push_back({name, stat});
    return stat.has_value();
  }

  // Returns nullopt if a new chunk has taken the old file's name.
  std::optional<FileStat> stat_if_still_old(const Chunk& chunk, const History::Replaced& old) {
    FileStat stat;
    try {
      stat = store_.stat(chunk.key);
    } catch (const Error&) {
      return old.stat;  // Maintenance has just deleted it.
    }
    if (stat == old.stat) return stat;
    if (stat.size != old.stat.size) return std::nullopt;
    // A copy of the lake has other modification times.
    try {
      if (!reader_) reader_ = std::make_unique<MessageReader>(gibibyte);
      const bool is_same =
          digest_of_messages(store_.open(chunk.key, stat), *reader_, {}) == old.digest;
      return is_same ? std::optional(stat) : std::nullopt;
    } catch (const Error& error) {
      if (error.is_about_content()) return std::nullopt;
      throw error.at({store_.location(chunk.key)});
    }
  }

  // A writer cannot see the sequence numbers of the originals, and may use one of them again. Its
  // chunk must still come after them.
  void order_among_originals() {
    struct Known {
      std::uint64_t count = 0;
      std::uint64_t highest = 0;
    };
    std::map<SecondRange, Known> by_range;
    std::unordered_set<std::string_view> names;
    const auto is_ordinary = [](const Chunk& chunk) {
      return chunk.rewritten == nullptr && chunk.named_range;
    };
    for (const Chunk& chunk : chunks) {
      if (!is_ordinary(chunk)) continue;
      by_range[chunk.named_range.value_or(SecondRange())];
      names.insert(name_in(chunk.key));
    }
    const auto note = [&](SecondRange range, std::uint64_t sequence) {
      if (const auto known = by_range.find(range); known != by_range.end())
        known->second = {known->second.count + 1, std::max(known->second.highest, sequence)};
    };
    for (const RewrittenChunk& each : history().chunks) {
      const SecondRange whole = each.range_of_originals();
      const auto next = by_range.lower_bound({whole.first, whole.first});
      if (next == by_range.end() || next->first.first > whole.last) continue;
      for (const OriginalChunk& original : each.originals) {
        note(original.range, original.sequence);
        if (names.contains(original.name))
          result.namesakes[result.folder + original.name] = original.stat.size;
      }
    }
    for (const auto& [file, neighbour] : history().neighbours)
      note(parse_chunk_name(file).range.value_or(SecondRange()), neighbour.sequence);

    for (Chunk& chunk : chunks) {
      if (!is_ordinary(chunk)) continue;
      const auto [count, highest] = by_range.at(chunk.named_range.value_or(SecondRange()));
      const std::string_view file = name_in(chunk.key);
      History::Neighbour order;
      if (const auto known = history().neighbours.find(file); known != history().neighbours.end()) {
        order = known->second;
      } else if (count > 0 && chunk.sequence <= highest) {
        order = {fmt::format("~{:06}-{:06}~{}", count, chunk.sequence, file), highest};
      } else {
        continue;
      }
      chunk.path = std::string(folder_of(chunk.path)) + order.name;
      chunk.sequence = order.sequence;
    }
  }

  const Store& store_;
  std::optional<std::unordered_set<std::string>> fresh_keys_;
  std::unique_ptr<MessageReader> reader_;
};

// Moves the chunks of each folder that has a history, and may hold a wanted stream, out of the
// listing.
std::vector<FolderReconciler> take_folders(Listing& listing, const std::set<std::string>& folders,
                                           const Store& store, const StreamNarrowing& narrow) {
  std::set<std::string> wanted;
  for (const StreamFolder& folder : listing.folders) wanted.insert({folder.folder, folder.name()});
  if (narrow) wanted = narrow(wanted);

  std::map<std::string, std::size_t, std::less<>> indexes;
  std::vector<FolderReconciler> taken;
  for (const Chunk& chunk : listing.chunks) {
    const StreamFolder& names = listing.folders[chunk.folder_index];
    const std::string folder(folder_of(chunk.key));
    if (folders.contains(folder) &&
        (wanted.contains(names.folder) || wanted.contains(names.name())) &&
        indexes.emplace(folder, taken.size()).second)
      taken.emplace_back(store, folder);
  }
  std::vector<Chunk> others;
  for (Chunk& chunk : listing.chunks) {
    const auto index = indexes.find(folder_of(chunk.key));
    (index == indexes.end() ? others : taken[index->second].chunks).push_back(std::move(chunk));
  }
  listing.chunks = std::move(others);
  return taken;
}

}  // namespace

void apply_histories(Listing& listing, const std::set<std::string>& folders, const Store& store,
                     const StreamNarrowing& narrow, HistoryCache& cache) {
  if (folders.empty()) return;
  std::vector<FolderReconciler> taken = take_folders(listing, folders, store, narrow);
  for (const FolderReconciler& folder : taken) cache[folder.result.folder];
  // On S3, each folder takes several requests in a row.
  WorkerPool(std::clamp<std::size_t>(taken.size(), 1, 8))
      .for_each_index(taken.size(), [&](std::size_t index, std::size_t /*worker*/) {
        taken[index].read_history(cache.at(taken[index].result.folder));
      });
  if (std::ranges::any_of(taken, &FolderReconciler::has_listed)) store.forget_listing();
  for (FolderReconciler& folder : taken) {
    folder.reconcile(listing);
    listing.histories.push_back(std::move(folder.result));
  }
}

Listing with_originals(Listing listing, const StaysWhole& stays_whole) {
  if (listing.histories.empty()) return listing;
  for (const FolderHistory& folder : listing.histories) {
    if (!folder.damage) continue;
    throw folder.damage->with_remedy(
        "Restore the file. Or remove the folder that holds it, after which every consumer of the "
        "stream gets its rewritten chunks again");
  }
  std::vector<Chunk> files = std::exchange(listing.chunks, {});
  std::ranges::move(std::exchange(listing.emptied, {}), std::back_inserter(files));
  for (Chunk& file : files) {
    if (!file.is_whole_rewrite() ||
        (stays_whole && stays_whole(listing.folders[file.folder_index],
                                    file.named_range.value_or(SecondRange())))) {
      listing.chunks.push_back(std::move(file));
      continue;
    }
    for (const OriginalChunk& original : file.rewritten->originals) {
      listing.chunks.push_back({file.key, std::string(folder_of(file.path)) + original.name,
                                file.folder_index, original.range, original.sequence,
                                file.rewritten, &original});
    }
  }
  return listing;
}

std::vector<std::vector<std::size_t>> group_by_file(
    std::size_t count, const std::function<const Chunk&(std::size_t)>& chunk_at) {
  std::vector<std::vector<std::size_t>> groups;
  std::unordered_map<const RewrittenChunk*, std::size_t> group_of;
  for (std::size_t index = 0; index < count; ++index) {
    const RewrittenChunk* file = chunk_at(index).rewritten;
    const std::size_t group =
        file == nullptr ? groups.size() : group_of.try_emplace(file, groups.size()).first->second;
    (group == groups.size() ? groups.emplace_back() : groups[group]).push_back(index);
  }
  for (const auto& [file, group] : group_of)
    std::ranges::sort(groups[group], {},
                      [&](std::size_t index) { return chunk_at(index).original; });
  return groups;
}

std::uint64_t digest_of_messages(std::unique_ptr<ByteSource> file, MessageReader& reader,
                                 const std::stop_token& stop) {
  MessageDigest digest;
  reader.start(std::move(file), stop);
  while (const Envelope* envelope = reader.next()) {
    if (envelope->type == MessageType::record || envelope->type == MessageType::activate_version)
      digest.add(reader.line());
  }
  reader.close();
  return digest.value();
}

}  // namespace singerlake
