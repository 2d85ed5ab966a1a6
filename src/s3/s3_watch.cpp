#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/s3/s3_store.hpp"
#include "singerlake/store/watched_store.hpp"

namespace singerlake {
namespace {

// Passes on the decisions of another choice, and notes the folders that it turns down.
class RecordedChoice : public FolderChoice {
 public:
  RecordedChoice(FolderChoice& choice, std::set<std::string>& left_out)
      : choice_(choice), left_out_(left_out) {}

  bool narrows(const std::string& folder) const override { return choice_.narrows(folder); }
  std::vector<std::string> choose(const std::string& folder,
                                  std::vector<std::string> names) override {
    for (const std::string& name : names) left_out_.insert(folder + name + '/');
    std::vector<std::string> chosen = choice_.choose(folder, std::move(names));
    for (const std::string& name : chosen) left_out_.erase(folder + name + '/');
    return chosen;
  }

 private:
  FolderChoice& choice_;
  std::set<std::string>& left_out_;
};

}  // namespace

// S3 lists keys in order, and a stream's keys sort by time. So one request for the last keys of a
// stream's folder finds its new chunks, and those that are only a little late. One more request,
// for the tap's folder, finds new streams. The full listing finds the rest.
class S3Store::TailWatch : public Watch {
 public:
  explicit TailWatch(const S3Store& store) : store_(store) {}

  KnownFiles list(FolderChoice& choice) override {
    store_.downloads_.drop_unopened();
    if (const std::scoped_lock lock(store_.mutex_); !store_.is_single_file())
      store_.listed_.clear();
    left_out_.clear();
    RecordedChoice recorded(choice, left_out_);
    KnownFiles files;
    store_.list_chosen(recorded, [&](std::string_view key) { files[std::string(key)]; });
    fill_in(files);
    find_folders(files);
    looks_ = 0;
    return files;
  }

  Outcome update(KnownFiles& files) override {
    if (++looks_ >= looks_between_listings) return Outcome::needs_listing;
    store_.downloads_.drop_unopened();
    // The taps' folders go first, so that the same look covers a new stream.
    const bool has_changed = look_at(tap_folders_, false, files);
    return look_at(stream_folders_, true, files) || has_changed ? Outcome::changed
                                                                : Outcome::unchanged;
  }

 private:
  static constexpr int looks_between_listings = 60;
  static constexpr int tail_size = 100;

  struct Look {
    KeyRange range;
    KnownFiles found;
    std::vector<std::string> subfolders;
  };

  // In a lake that is not laid out as raw/<tap_id>/<stream>/, the root stands for the tap's folder.
  void find_folders(const KnownFiles& files) {
    tap_folders_.clear();
    stream_folders_.clear();
    if (store_.is_single_file()) return;
    const auto in_raw = files.lower_bound("raw/");
    const bool has_raw = in_raw != files.end() && in_raw->first.starts_with("raw/");
    const int tap_depth = has_raw ? 2 : static_cast<int>(store_.root().ends_with("/raw"));
    for (const auto& [key, file] : files) {
      if (has_raw && !key.starts_with("raw/")) continue;
      if (std::ranges::count(key, '/') < tap_depth) continue;
      std::size_t end = 0;
      for (int depth = 0; depth < tap_depth; ++depth) end = key.find('/', end) + 1;
      tap_folders_.insert(key.substr(0, end));
      if (const std::size_t slash = key.find('/', end); slash != std::string::npos)
        stream_folders_.insert(key.substr(0, slash + 1));
    }
  }

  bool look_at(const std::set<std::string>& folders, bool with_subfolders, KnownFiles& files) {
    std::vector<Look> looks;
    looks.reserve(folders.size());
    for (const std::string& folder : folders)
      looks.push_back({tail_of({folder, with_subfolders}, files)});
    WorkerPool(std::clamp<std::size_t>(looks.size(), 1, 16))
        .for_each_index(looks.size(),
                        [&](std::size_t index, std::size_t /*worker*/) { fetch(looks[index]); });

    bool has_changed = false;
    for (const Look& look : looks) {
      has_changed |= update_files(files, look.range, look.found);
      for (const std::string& name : look.subfolders) {
        const std::string folder = look.range.folder + name + '/';
        if (!left_out_.contains(folder)) stream_folders_.insert(folder);
      }
    }
    return has_changed;
  }

  static KeyRange tail_of(KeyRange range, const KnownFiles& files) {
    // The byte 0xFF never occurs in UTF-8, so this sorts after every key in the folder.
    auto each = std::make_reverse_iterator(files.lower_bound(range.folder + '\xFF'));
    for (int count = 0; each != files.rend() && range.contains(each->first); ++count, ++each) {
      if (count < tail_size) continue;
      range.after = each->first;
      break;
    }
    return range;
  }

  void fetch(Look& look) const {
    Query query;
    if (!look.range.has_subfolders) query["delimiter"] = "/";
    if (!look.range.after.empty()) query["start-after"] = store_.prefix_ + look.range.after;
    look.subfolders =
        store_.list_under(look.range.folder, std::move(query),
                          [&](std::string_view key) { look.found[std::string(key)]; });
    fill_in(look.found);
  }

  void fill_in(KnownFiles& files) const {
    for (auto& [key, file] : files) {
      const S3Object object = store_.object_at(key);
      file = {digest_of(fmt::format("{} {}", object.etag, to_string(object.stat.modified)),
                        object.stat.size),
              object.stat};
    }
  }

  const S3Store& store_;
  std::set<std::string> tap_folders_;
  std::set<std::string> stream_folders_;
  std::set<std::string> left_out_;
  int looks_ = 0;
};

std::unique_ptr<Watch> S3Store::watch() const {
  return std::make_unique<TailWatch>(*this);
}

}  // namespace singerlake
