#pragma once

#include <deque>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "singerlake/base/size.hpp"
#include "singerlake/base/worker_pool.hpp"
#include "singerlake/s3/xml.hpp"

namespace singerlake {

// Fetches objects in parts, many at once and ahead of their readers, within a budget of memory.
// A reader never waits for room: its next two parts are fetched whatever the budget. Safe to
// share. It must outlive what it opens.
class Downloads {
 public:
  using Fetch = std::function<std::string(const S3Object&, std::uint64_t offset, std::size_t size)>;

  Downloads(Fetch fetch, std::size_t connections, std::size_t budget);
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  ~Downloads();

  // It will be opened once, after those that are expected already.
  void expect(S3Object object, Reading reading);
  std::unique_ptr<ByteSource> open(S3Object object);

 private:
  class Reader;

  struct Part {
    std::size_t size;
    std::future<std::string> bytes;
  };

  struct Download {
    S3Object object;
    Reading reading;
    bool is_open = false;
    std::uint64_t requested = 0;
    std::list<Part> parts;
  };
  using Place = std::list<Download>::iterator;

  std::string next_part(Download& download);
  void close(Place download);
  // These three are called under the lock.
  std::size_t size_of_next_part(const Download& download) const;
  void request_part(Download& download);
  void fetch_ahead();

  Fetch fetch_;
  std::size_t connections_;
  std::size_t budget_;

  std::mutex mutex_;
  std::list<Download> downloads_;  // The open ones first.
  std::multimap<std::string_view, Place> unopened_;
  std::size_t held_ = 0;
  std::size_t in_flight_ = 0;
  // What a header takes. It grows if need be: others' bzip2 files hold theirs in a whole block.
  std::size_t head_size_ = 16 * kibibyte;
  WorkerPool pool_;
};

}  // namespace singerlake
