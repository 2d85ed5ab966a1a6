#include "singerlake/s3/s3_store.hpp"

#include <algorithm>
#include <exception>

#include "singerlake/base/text.hpp"

namespace singerlake {

S3Store::S3Store(S3Url url, AwsConfig config, std::size_t read_ahead, Log& log,
                 const std::stop_token& stop)
    : url_(std::move(url)),
      prefix_(url_.folder()),
      forward_stop_(stop, [this] { stop_.request_stop(); }),
      bucket_(url_.bucket, std::move(config), log, stop_.get_token()),
      downloads_(std::bind_front(&Bucket::read, &bucket_), Http::most_connections, read_ahead) {
  if (prefix_ != url_.path) look_for_single_file();
}

std::string S3Store::root() const {
  const std::string path = '/' + url_.bucket + '/' + prefix_;
  return path.substr(0, path.size() - 1);
}

void S3Store::list(const Visit& visit) const {
  if (is_single_file()) {
    visit(single_file_);
  } else {
    list_under("", {}, visit);
  }
}

void S3Store::list_chosen(FolderChoice& choice, const Visit& visit) const {
  if (is_single_file()) return list(visit);
  const auto whole = chosen_folders(choice, [&](const std::string& folder) {
    return list_under(folder, {{"delimiter", "/"}}, visit);
  });
  WorkerPool pool(std::clamp<std::size_t>(whole.size(), 1, 16));
  pool.for_each_index(whole.size(), [&](std::size_t index, std::size_t /*worker*/) {
    list_under(whole[index], {}, visit);
  });
}

void S3Store::prefetch(const std::string& key, Reading reading) const {
  downloads_.prefetch(object_at(key), reading);
}

std::unique_ptr<ByteSource> S3Store::open(const std::string& key, const FileStat& expected) const {
  S3Object object = object_at(key);
  if (object.stat != expected) throw changed_after_listing();
  return downloads_.open(std::move(object));
}

// If a prefix and an object have the same name, the prefix is the lake. A single object can be read
// without permission to list, so a denied listing is an error only if there is no such object.
void S3Store::look_for_single_file() {
  std::exception_ptr denial;
  bool is_folder = false;
  try {
    bucket_.list({{"prefix", prefix_}, {"max-keys", "1"}}, [&](ListPage& page) {
      is_folder = !page.objects.empty();
      return !is_folder;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw error.at({location("")});
    denial = std::make_exception_ptr(error.at({location("")}));
  }
  if (is_folder) return;

  std::optional<Bucket::Head> file;
  try {
    file = bucket_.head(url_.path);
  } catch (const Error& error) {
    if (!denial) throw error.at({url_.location(url_.path)});
  }
  if (!file && denial) std::rethrow_exception(denial);
  if (!file) return;
  if (!file->has_size) {
    throw Error(ErrorKind::io, "the store does not tell the size of this object")
        .with_remedy("Set lake to the prefix that holds it")
        .at({url_.location(url_.path)});
  }
  prefix_ = url_.path.substr(0, url_.path.rfind('/') + 1);
  single_file_ = url_.path.substr(prefix_.size());
  listed_[single_file_] = {file->object.stat, file->object.etag};
}

std::vector<std::string> S3Store::list_under(const std::string& folder, Query query,
                                             const Visit& visit) const {
  const std::string prefix = query["prefix"] = prefix_ + folder;
  std::vector<std::string> folders;
  const auto take = [&](ListPage& page) {
    const std::scoped_lock lock(mutex_);
    for (S3Object& object : page.objects) {
      // Web consoles mark a folder with an empty object whose key ends in '/'.
      if (!object.key.starts_with(prefix) || object.key.ends_with('/')) continue;
      const std::string key = object.key.substr(prefix_.size());
      if (std::ranges::any_of(split(key, '/'), is_hidden)) continue;
      listed_[key] = {object.stat, std::move(object.etag)};
      visit(key);
    }
    for (const std::string& path : page.folders) {
      if (!path.starts_with(prefix) || path.size() == prefix.size()) continue;
      std::string name = path.substr(prefix.size(), path.size() - prefix.size() - 1);
      if (!is_hidden(name)) folders.push_back(std::move(name));
    }
    return true;
  };
  try {
    bucket_.list(std::move(query), take);
  } catch (const Error& error) {
    throw error.at({location(folder)});
  }
  return folders;
}

S3Object S3Store::object_at(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto known = listed_.find(key);
  if (known == listed_.end()) throw Error(ErrorKind::io, "the listing holds no such object");
  return {prefix_ + key, known->second.first, known->second.second};
}

}  // namespace singerlake
