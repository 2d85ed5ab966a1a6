#pragma once

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "singerlake/base/size.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {

// Fetches objects in parts, many at once and ahead of their readers, within a memory budget. A
// reader never waits for room in the budget, because its next two parts are always fetched. Any
// thread may call it. It must outlive the sources that it opens.
class Downloads {
 public:
  using Fetch = std::function<ObjectPart(const S3Object&, std::uint64_t offset, std::size_t size)>;

  Downloads(Fetch fetch, std::size_t connections, std::size_t budget);
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  ~Downloads();

  // Promises that the object will be opened once, after those that are already expected.
  void prefetch(S3Object object, Reading reading);
  // Takes back the promises of prefetch() that have not been kept.
  void drop_unopened();
  // Waits for the first part. The source gives the file as it was before any gzip on upload.
  std::unique_ptr<ByteSource> open(S3Object object);

 private:
  class Reader;

  struct Part {
    std::size_t size;
    std::future<ObjectPart> fetched;
  };

  struct Download {
    S3Object object;
    Reading reading;
    bool is_open = false;
    std::uint64_t requested = 0;
    std::list<Part> parts;
  };
  using Place = std::list<Download>::iterator;

  ObjectPart next_part(Download& download);
  void close(Place download);
  // The caller of these three must hold the lock.
  std::size_t size_of_next_part(const Download& download) const;
  void request_part(Download& download);
  void fetch_ahead();

  Fetch fetch_;
  std::size_t connections_;
  std::size_t budget_;

  std::mutex mutex_;
  std::list<Download> downloads_;  // The open downloads come first.
  std::multimap<std::string_view, Place> unopened_;
  std::size_t held_ = 0;
  std::size_t in_flight_ = 0;
  // How much to fetch for a chunk's header. It grows when a header needs more, as in bzip2 files
  // from other writers, where the header is part of a full-sized block.
  std::size_t head_size_ = 16 * kibibyte;
  WorkerPool pool_;
};

}  // namespace singerlake
