#include "singerlake/s3/downloads.hpp"

#include <algorithm>

#include "singerlake/s3/content_encoding.hpp"

namespace singerlake {
namespace {

constexpr std::size_t part_size = mebibyte;
constexpr std::size_t most_parts_of_one = 16;
constexpr std::size_t most_downloads_ahead = 256;

}  // namespace

class Downloads::Reader : public ByteSource {
 public:
  Reader(Downloads& owner, Place download) : owner_(owner), download_(download) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() override { owner_.close(download_); }

  std::size_t read(std::span<char> into) override {
    if (taken_ == part_.bytes.size()) take_next_part();
    const std::size_t count = part_.bytes.copy(into.data(), into.size(), taken_);
    taken_ += count;
    return count;
  }

  const ObjectPart& take_next_part() {
    part_ = owner_.next_part(*download_);
    taken_ = 0;
    return part_;
  }

 private:
  Downloads& owner_;
  Place download_;
  ObjectPart part_;
  std::size_t taken_ = 0;
};

Downloads::Downloads(Fetch fetch, std::size_t connections, std::size_t budget)
    : fetch_(std::move(fetch)), connections_(connections), budget_(budget), pool_(connections) {}

Downloads::~Downloads() {
  const std::scoped_lock lock(mutex_);
  unopened_.clear();
  downloads_.clear();  // This keeps the fetches that are ending from starting others.
}

void Downloads::prefetch(S3Object object, Reading reading) {
  const std::scoped_lock lock(mutex_);
  const auto place = downloads_.insert(downloads_.end(), {std::move(object), reading});
  unopened_.emplace(place->object.key, place);
  if (downloads_.size() <= most_downloads_ahead) fetch_ahead();
}

void Downloads::drop_unopened() {
  const std::scoped_lock lock(mutex_);
  while (!unopened_.empty()) {
    const Place download = unopened_.extract(unopened_.begin()).mapped();
    for (const Part& part : download->parts) held_ -= part.size;
    downloads_.erase(download);
  }
}

std::unique_ptr<ByteSource> Downloads::open(S3Object object) {
  const std::string key = object.key;
  std::unique_lock lock(mutex_);
  const auto expected = unopened_.lower_bound(object.key);
  if (expected != unopened_.end() && expected->first == object.key) {
    downloads_.splice(downloads_.begin(), downloads_, unopened_.extract(expected).mapped());
  } else {
    downloads_.push_front({std::move(object), Reading::whole});
  }
  downloads_.front().is_open = true;
  auto reader = std::make_unique<Reader>(*this, downloads_.begin());
  lock.unlock();

  const ObjectPart& first = reader->take_next_part();
  if (first.is_gzip_encoded && needs_unpacking(key, first.bytes))
    return unpacked(std::move(reader));
  return reader;
}

// Returns an empty part at the end of the object.
ObjectPart Downloads::next_part(Download& download) {
  std::unique_lock lock(mutex_);
  if (download.parts.empty()) {
    if (download.requested == download.object.stat.size) return {};
    if (size_of_next_part(download) == 0) head_size_ = std::min(16 * head_size_, part_size);
    if (size_of_next_part(download) == 0) download.reading = Reading::whole;
    request_part(download);
  }
  Part part = std::move(download.parts.front());
  download.parts.pop_front();
  held_ -= part.size;
  if (download.parts.empty() && size_of_next_part(download) > 0) request_part(download);
  fetch_ahead();
  lock.unlock();
  return part.fetched.get();
}

void Downloads::close(Place download) {
  const std::scoped_lock lock(mutex_);
  for (const Part& part : download->parts) held_ -= part.size;
  downloads_.erase(download);
  fetch_ahead();
}

std::size_t Downloads::size_of_next_part(const Download& download) const {
  const std::uint64_t size = download.object.stat.size;
  const std::uint64_t wanted =
      download.reading == Reading::whole ? size : std::min<std::uint64_t>(size, head_size_);
  return std::min<std::uint64_t>(wanted - download.requested, part_size);
}

void Downloads::request_part(Download& download) {
  const std::size_t size = size_of_next_part(download);
  const auto task = [this, object = download.object, offset = download.requested,
                     size](std::size_t /*worker*/) {
    const auto make_way = [this] {
      const std::scoped_lock lock(mutex_);
      --in_flight_;
      fetch_ahead();
    };
    try {
      ObjectPart part = fetch_(object, offset, size);
      make_way();
      return part;
    } catch (...) {
      make_way();
      throw;
    }
  };
  download.parts.push_back({size, pool_.submit(task)});
  download.requested += size;
  held_ += size;
  ++in_flight_;
}

void Downloads::fetch_ahead() {
  std::size_t count = 0;
  for (Download& download : downloads_) {
    if (++count > most_downloads_ahead) return;
    while (download.parts.size() < most_parts_of_one && size_of_next_part(download) > 0) {
      if (in_flight_ >= connections_ || held_ + size_of_next_part(download) > budget_) return;
      request_part(download);
    }
  }
}

}  // namespace singerlake
