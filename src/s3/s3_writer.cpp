#include "singerlake/s3/s3_writer.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/worker_pool.hpp"

namespace singerlake {

class S3Writer::S3Draft : public Draft {
 public:
  S3Draft(S3Writer& owner, std::string folder)
      : owner_(owner), folder_(std::move(folder)), content_(owner.space_) {}

  void write(std::string_view bytes) override { content_.write(bytes); }

  bool publish_as(const std::string& name) override {
    const std::string key = owner_.url_.folder() + folder_ + name;
    try {
      // If a reply is lost, the PUT is repeated under the same key. A store that overwrites then
      // holds the chunk once.
      const auto result = owner_.bucket_.put(key, content_, id_, owner_.put_mode_);
      if (result == Bucket::PutResult::written) return true;
      // Any other store refuses the repeat, and the object in our way is then our own. Comparing
      // contents could not show that, because two writers may store the same bytes and both count.
      const auto taken = owner_.bucket_.head(key);
      return taken && taken->writer == id_;
    } catch (const Error& error) {
      throw error.at({owner_.url_.location(key)});
    }
  }

 private:
  S3Writer& owner_;
  std::string folder_;
  SpillBuffer content_;
  std::string id_ = to_hex(random_id());
};

S3Writer::S3Writer(S3Url url, AwsConfig config, std::string temp_dir, Log& log,
                   const std::stop_token& stop)
    : url_(std::move(url)),
      log_(log),
      space_(std::move(temp_dir), 4 * mebibyte),
      stop_(stop),
      bucket_(url_.bucket, std::move(config), log, abort_.get_token(), stop) {}

// Only a write can show that writing works, so this leaves an empty, hidden object behind.
void S3Writer::check_writable(const std::string& folder) {
  const std::stop_callback on_stop(stop_, [this] { abort_.request_stop(); });
  const std::string name = ".singerlake-write-check";
  const std::string key = url_.folder() + folder + name;
  names_starting(folder, name);
  try {
    put_mode_ = probe_put_mode(key);
    bucket_.head(key);
  } catch (const Error& error) {
    throw error.at({location(folder)});
  }
  throw_if_stopped(abort_.get_token());
  if (put_mode_ == Bucket::PutMode::overwrite) {
    log_.debug("the store does not honour If-None-Match, so chunks get random sequence numbers");
  }
}

void S3Writer::check_rewritable(const std::string& folder) {
  check_writable(folder);
  // Deleting an object that does not exist needs the same permission.
  remove_one(url_.folder() + folder + ".singerlake-delete-check", std::nullopt);
  if (put_mode_ == Bucket::PutMode::if_absent) return;
  throw Error(ErrorKind::usage,
              "this store does not honour If-None-Match, so two maintenance runs could destroy "
              "each other's work")
      .with_remedy("Copy the lake to a disk or to another store, and maintain it there")
      .at({location(folder)});
}

void S3Writer::remove(const std::string& folder, std::span<const FileToRemove> files) {
  WorkerPool(std::clamp<std::size_t>(files.size(), 1, Http::most_connections))
      .for_each_index(files.size(), [&](std::size_t index, std::size_t /*worker*/) {
        // A short list is the clean-up after a stop, which should go through.
        if (index >= 100) throw_if_stopped(stop_);
        remove_one(url_.folder() + folder + files[index].name, files[index].stat);
      });
}

void S3Writer::remove_one(const std::string& key, const std::optional<FileStat>& expected) {
  try {
    if (!expected) return bucket_.remove(key, "");
    // HEAD gives only whole seconds.
    const auto found = bucket_.head(key);
    if (found && (!found->has_size || found->object.stat.size == expected->size) &&
        found->object.stat.modified.seconds == expected->modified.seconds)
      bucket_.remove(key, found->object.etag);
  } catch (const Error& error) {
    throw error.at({url_.location(key)});
  }
}

// The object exists after the first PUT at the latest, so a store that honours the condition must
// refuse one of the two.
Bucket::PutMode S3Writer::probe_put_mode(const std::string& key) {
  const SpillBuffer nothing(space_);
  const auto put = [&](Bucket::PutMode mode) { return bucket_.put(key, nothing, "check", mode); };
  Bucket::PutResult result = put(Bucket::PutMode::probe);
  if (result == Bucket::PutResult::written) result = put(Bucket::PutMode::probe);
  if (result == Bucket::PutResult::taken) return Bucket::PutMode::if_absent;
  // The store may have refused something else, such as the encryption. Then this PUT fails too.
  if (result == Bucket::PutResult::condition_refused) put(Bucket::PutMode::overwrite);
  return Bucket::PutMode::overwrite;
}

// The number is the highest one in use plus a random step. The step is at most 1/65,536 of the room
// that is left below 2^53, past which tools such as jq would round the number in a bookmark. So two
// writers that list at the same moment pick the same number about once in 2^37 times, and the room
// only halves with every 90,000 chunks of one range.
std::uint64_t S3Writer::sequence_to_try(const std::string& folder, const std::string& stem,
                                        std::uint64_t least) {
  if (put_mode_ == Bucket::PutMode::if_absent) return least;
  // This listing must be fresh, because no refused PUT will reveal another writer's later chunks.
  std::uint64_t highest = std::max<std::uint64_t>(least, 1) - 1;
  for (const std::string& name : names_starting(folder, stem + '-')) {
    std::uint64_t number = 0;
    std::from_chars(name.data() + stem.size() + 1, name.data() + name.size(), number);
    highest = std::max(highest, number);
  }
  constexpr std::uint64_t limit = std::uint64_t{1} << 53;
  const std::uint64_t longest_step = (limit - std::min(highest, limit)) >> 16;
  if (longest_step < (1U << 20)) {
    throw Error(ErrorKind::io,
                fmt::format("too few sequence numbers are left above {}-{} to keep writers apart",
                            stem, highest))
        .with_remedy("Rename the chunks of that range with lower numbers, in the same order")
        .at({location(folder)});
  }
  return highest + 1 + (random_id() % longest_step);
}

std::vector<std::string> S3Writer::names_in(const std::string& folder) {
  return names_starting(folder, "");
}

// One listing of the names' common prefix is cheaper than a request for each name.
bool S3Writer::contains_any(const std::string& folder, const std::vector<std::string>& names) {
  const auto [least, greatest] = std::ranges::minmax(names);
  const std::string shared(least.begin(), std::ranges::mismatch(least, greatest).in1);
  const auto found = names_starting(folder, shared);
  return std::ranges::find_first_of(found, names) != found.end();
}

std::unique_ptr<Draft> S3Writer::draft_in(const std::string& folder) {
  return std::make_unique<S3Draft>(*this, folder);
}

std::vector<std::string> S3Writer::names_starting(const std::string& folder,
                                                  const std::string& start) {
  const std::string prefix = url_.folder() + folder;
  std::vector<std::string> names;
  try {
    bucket_.list({{"prefix", prefix + start}, {"delimiter", "/"}}, [&](ListPage& page) {
      for (const S3Object& object : page.objects) {
        if (object.key.starts_with(prefix + start))
          names.push_back(object.key.substr(prefix.size()));
      }
      return true;
    });
  } catch (const Error& error) {
    throw error.at({location(folder)});
  }
  return names;
}

}  // namespace singerlake
