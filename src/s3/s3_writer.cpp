#include "singerlake/s3/s3_writer.hpp"

#include <algorithm>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"

namespace singerlake {

class S3Writer::S3Draft : public Draft {
 public:
  S3Draft(S3Writer& owner, std::string folder)
      : owner_(owner), folder_(std::move(folder)), content_(owner.space_) {}

  void write(std::string_view bytes) override { content_.write(bytes); }

  bool publish_as(const std::string& name) override {
    const std::string key = owner_.url_.folder() + folder_ + name;
    try {
      if (owner_.bucket_.put_if_absent(key, content_, id_)) return true;
      // After a lost reply, the object in our way is our own. Its content could not tell us that:
      // two writers may store the same bytes, and each of them counts.
      const auto taken = owner_.bucket_.head(key);
      return taken && taken->writer == id_;
    } catch (const Error& error) {
      throw error.at({owner_.url_.location(key)});
    }
  }

 private:
  S3Writer& owner_;
  std::string folder_;
  Stash content_;
  std::string id_ = to_hex(random_id());
};

// It is never told to stop, since a signal makes the target publish what it holds.
S3Writer::S3Writer(S3Url url, AwsConfig config, std::string temp_dir, Log& log)
    : url_(std::move(url)),
      log_(log),
      space_(std::move(temp_dir), 4 * mebibyte),
      bucket_(url_.bucket, std::move(config), log, {}) {}

// Only a write can show that writing works, so this leaves an empty, hidden object.
void S3Writer::check_writable(const std::string& folder) {
  const std::string name = ".singerlake-write-check";
  const std::string key = url_.folder() + folder + name;
  names_starting(folder, name);
  try {
    const Stash nothing(space_);
    const auto put = [&] { return bucket_.put_if_absent(key, nothing, "check"); };
    if (const bool is_new = put(); is_new && put()) {
      log_.warn(
          "the store ignores If-None-Match, so writers that run at the same time may replace "
          "each other's chunks; run one at a time for each tap");
    }
    bucket_.head(key);
  } catch (const Error& error) {
    throw error.at({location(folder)});
  }
}

std::vector<std::string> S3Writer::names_in(const std::string& folder) {
  return names_starting(folder, "");
}

// One listing of what the names share takes the place of a request for each.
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
        if (object.key.starts_with(prefix)) names.push_back(object.key.substr(prefix.size()));
      }
      return true;
    });
  } catch (const Error& error) {
    throw error.at({location(folder)});
  }
  return names;
}

}  // namespace singerlake
