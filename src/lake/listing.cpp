#include "singerlake/lake/listing.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/percent.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/lake/history_listing.hpp"
#include "singerlake/lake/layout.hpp"
#include "singerlake/lake/saved_output.hpp"

namespace singerlake {
namespace {

using Taps = std::map<std::string, Listing>;

// Groups the listed keys by tap and by stream folder.
class Scanner {
 public:
  Scanner(const Store& store, const std::string& tap_id)
      : layout_(store.root(), tap_id), single_file_(store.is_single_file()) {}

  void add(std::string_view key) {
    const std::string_view folder = key.substr(0, key.rfind('/') + 1);
    const std::string_view file_name = key.substr(folder.size());
    const FileRole role = single_file_ ? FileRole::chunk : role_of(file_name);
    if (role != FileRole::chunk) {
      if (folder.ends_with(history_folder) && history_number_of(file_name) > 0) {
        folders_with_history.emplace(folder.substr(0, folder.size() - history_folder.size()));
        return;
      }
      if (role == FileRole::side_file || key.starts_with("rejected/")) return;
      (role == FileRole::stray_data ? strays : unknowns).emplace_back(key);
      return;
    }
    if (const auto original = single_file_ ? std::nullopt : original_of_copy(file_name)) {
      copies_.emplace(std::string(folder) + *original, key);
    } else {
      add_chunk(folder, file_name, key);
    }
  }

  // Decides what to do with files that are named as copies, and returns those that are skipped. A
  // copy counts as a chunk if its original is gone or has another size, because it may then hold
  // records that would otherwise be lost.
  std::vector<std::string> sort_out_copies(const Store& store) {
    if (copies_.empty()) return {};
    std::set<std::string> listed;
    for (const auto& tap : taps) {
      for (const Chunk& chunk : tap.second.chunks) {
        if (copies_.contains(chunk.key)) listed.insert(chunk.key);
      }
    }
    std::vector<std::string> passed_over;
    for (const auto& [original, copy] : copies_) {
      if (listed.contains(original) && store.stat(original).size == store.stat(copy).size) {
        passed_over.push_back(copy);
      } else {
        const std::size_t name_start = copy.rfind('/') + 1;
        add_chunk(copy.substr(0, name_start), copy.substr(name_start), copy);
      }
    }
    return passed_over;
  }

  Taps taps;
  std::vector<std::string> strays;
  std::vector<std::string> unknowns;
  std::set<std::string> folders_with_history;

 private:
  void add_chunk(std::string_view folder, std::string_view file_name, std::string_view key) {
    const ChunkName name = parse_chunk_name(file_name);
    const Home& home = home_of(folder, name);
    home.tap->chunks.push_back({std::string(key), std::string(home.path_from_tap).append(file_name),
                                home.folder_index, name.range, name.sequence});
  }

  struct Home {
    std::string folder;
    std::string file_prefix;
    std::string bare;
    bool is_flush_time = false;

    Listing* tap = nullptr;
    std::size_t folder_index = 0;
    std::string path_from_tap;
  };

  // Finding a chunk's tap and stream folder is the costly part of a listing. Consecutive keys
  // mostly have the same ones, so the last result is cached.
  const Home& home_of(std::string_view folder, const ChunkName& name) {
    if (last_.tap != nullptr && last_.folder == folder && last_.file_prefix == name.stream &&
        last_.is_flush_time == name.is_flush_time && last_.bare == name.bare) {
      return last_;
    }
    Placement placement = layout_.place(folder, name);
    StreamFolder stream_folder{std::move(placement.stream_folder),
                               std::move(placement.file_prefix)};
    // Beside the root's own name, nothing says that such a file holds just one stream.
    if (single_file_ || (folder.empty() && name.stream.empty() && !name.range)) stream_folder = {};

    Listing& tap = taps[placement.tap];
    const auto [known, is_new] =
        folder_indexes_.try_emplace({&tap, stream_folder}, tap.folders.size());
    if (is_new) {
      tap.folders.push_back(stream_folder);
      tap.folder_names.insert({stream_folder.folder, stream_folder.file_prefix});
    }
    last_ = {std::string(folder),
             std::string(name.stream),
             std::string(name.bare),
             name.is_flush_time,
             &tap,
             known->second,
             std::move(placement.path_from_tap)};
    return last_;
  }

  Layout layout_;
  bool single_file_;
  Home last_;
  std::multimap<std::string, std::string> copies_;  // By the key of the original.
  std::map<std::pair<const Listing*, StreamFolder>, std::size_t> folder_indexes_;
};

// Returns whether a folder that was chosen by its name turned out to hold no chunk. The wanted
// chunks may then be in a folder that was skipped.
bool chose_an_empty_folder(const FolderPruner& pruner, const Taps& taps) {
  std::set<std::string> folders;
  for (const auto& [name, tap] : taps) {
    for (const StreamFolder& stream_folder : tap.folders) folders.insert(stream_folder.folder);
  }
  return (taps.empty() && pruner.has_left_out_taps()) ||
         !std::ranges::includes(folders, pruner.kept_streams());
}

void warn_of_passed_over(std::vector<std::string> keys, std::string_view reason, const Store& store,
                         Log& log) {
  if (keys.empty()) return;
  std::ranges::sort(keys);
  for (std::string& key : keys) key = store.location(key);
  log.warn(fmt::format("passed over {} {}: {}", counted(keys.size(), "file"), reason,
                       list_for_people(keys)));
}

// Once a lake has tap folders, a chunk outside all of them belongs to no tap.
void drop_chunks_of_no_tap(Taps& taps, const Store& store, Log& log) {
  const auto loose = taps.find("");
  const auto lies_in_raw = [](const auto& tap) {
    return !tap.first.empty() && tap.second.chunks.front().key.starts_with("raw/");
  };
  if (loose == taps.end() || std::ranges::none_of(taps, lies_in_raw)) return;
  std::vector<std::string> keys;
  for (const Chunk& chunk : loose->second.chunks) keys.push_back(chunk.key);
  warn_of_passed_over(
      std::move(keys),
      "outside raw/<tap_id>/ (to replay such a file, set lake to the folder that holds it)", store,
      log);
  taps.erase(loose);
}

// Returns the keys that cannot be opened. They deserve a warning, because a link whose target is
// missing or not mounted may have been a folder of chunks.
std::vector<std::string> unopenable_among(std::vector<std::string> keys, const Store& store) {
  std::erase_if(keys, [&](const std::string& key) {
    try {
      store.stat(key);
      return true;
    } catch (const Error&) {
      return false;
    }
  });
  return keys;
}

void finish_scan(Scanner& scanner, const Store& store, Log& log) {
  warn_of_passed_over(unopenable_among(scanner.unknowns, store),
                      "that cannot be opened, such as a link to a folder that is not mounted",
                      store, log);
  std::ranges::move(saved_outputs_among(std::move(scanner.unknowns), store),
                    std::back_inserter(scanner.strays));
  warn_of_passed_over(std::move(scanner.strays), "not named *.singer[.bz2|.gz|.zst]", store, log);
  warn_of_passed_over(scanner.sort_out_copies(store), "named as a copy of a chunk of the same size",
                      store, log);
  if (scanner.taps.empty()) {
    throw Error(ErrorKind::no_chunk, fmt::format("the lake {} holds no chunk", store.location("")))
        .with_remedy(
            "Chunks are named *.singer, *.singer.bz2, *.singer.gz or *.singer.zst; to replay a "
            "file with another name, set lake to that file");
  }
  drop_chunks_of_no_tap(scanner.taps, store, log);
  for (auto& [path, tap] : scanner.taps)
    tap.tap_id = percent_decode(path.substr(path.rfind('/') + 1));
}

Taps::iterator choose_tap(Taps& taps, const std::string& tap_id, const Store& store) {
  if (taps.size() == 1 && (tap_id.empty() || taps.contains(""))) return taps.begin();
  const auto name_of = [](const auto& tap) {
    return tap.first.empty() ? std::string(".") : percent_decode(tap.first);
  };
  if (!tap_id.empty()) {
    auto exact = taps.find(path_part_for(tap_id));
    if (exact == taps.end()) exact = std::ranges::find(taps, tap_id, name_of);
    if (exact != taps.end()) return exact;
    const auto ends_in_id = [&](const auto& tap) { return name_of(tap).ends_with('/' + tap_id); };
    if (std::ranges::count_if(taps, ends_in_id) == 1) return std::ranges::find_if(taps, ends_in_id);
  }
  std::vector<std::string> names;
  for (const auto& tap : taps) names.push_back(name_of(tap));
  const std::string problem = tap_id.empty() ? "holds several taps" : "has no tap '" + tap_id + "'";
  throw Error(tap_id.empty() ? ErrorKind::usage : ErrorKind::no_chunk,
              fmt::format("the lake {} {}", store.location(""), problem))
      .with_remedy("Set tap_id (--tap-id) to one of: " + list_for_people(names));
}

}  // namespace

Listing list_lake(const Store& store, const std::string& tap_id, Log& log,
                  const StreamNarrowing& narrow, HistoryCache* cache) {
  Scanner scanner(store, tap_id);
  FolderPruner pruner(store.root(), tap_id, narrow);
  store.list_chosen(pruner, [&](std::string_view key) { scanner.add(key); });
  std::set<std::string> unlisted = pruner.left_out_streams();
  if (chose_an_empty_folder(pruner, scanner.taps)) {
    scanner = Scanner(store, tap_id);
    store.list([&](std::string_view key) { scanner.add(key); });
    unlisted.clear();
  }
  finish_scan(scanner, store, log);

  const auto chosen = choose_tap(scanner.taps, tap_id, store);
  chosen->second.unlisted_streams = std::move(unlisted);
  HistoryCache own_cache;
  apply_histories(chosen->second, scanner.folders_with_history, store, narrow,
                  cache != nullptr ? *cache : own_cache);
  return std::move(chosen->second);
}

std::vector<Listing> list_all_taps(const Store& store, Log& log) {
  Scanner scanner(store, "");
  store.list([&](std::string_view key) { scanner.add(key); });
  finish_scan(scanner, store, log);
  std::vector<Listing> taps;
  taps.reserve(scanner.taps.size());
  for (auto& [path, tap] : scanner.taps) {
    tap.tap_id = percent_decode(path);
    HistoryCache cache;
    apply_histories(tap, scanner.folders_with_history, store, {}, cache);
    taps.push_back(std::move(tap));
  }
  return taps;
}

}  // namespace singerlake
