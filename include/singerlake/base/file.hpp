#pragma once

#include <atomic>
#include <chrono>
#include <stop_token>
#include <string>
#include <utility>

#include "singerlake/base/bytes.hpp"

namespace singerlake {

// Owns a file descriptor. The number -1 means that there is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  // Closes the descriptor now, and returns 0 or the errno. A file that was written must be closed
  // this way, because the destructor ignores errors.
  int close();

 private:
  int number_;
};

// Reads a file. Its errors give only the cause, and the caller adds the file's name.
class FileSource : public ByteSource {
 public:
  explicit FileSource(const std::string& path, int open_flags = 0);
  explicit FileSource(Descriptor file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> into) override;
  int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
};

// Writes to a descriptor that it does not own. A closed pipe is ErrorKind::output_closed,
// provided that SIGPIPE is ignored or blocked.
class DescriptorSink : public ByteSink {
 public:
  DescriptorSink(int descriptor, std::string name)
      : descriptor_(descriptor), name_(std::move(name)) {}

  void write(std::string_view bytes) override { send(bytes, false); }
  // If the descriptor is a pipe, this gives it the pages with vmsplice, and returns true.
  //
  // A plain write copies every byte into the pipe, and the reader copies it out again. vmsplice
  // skips the first copy: the pipe only refers to our pages. But the call returns before the reader
  // has read them, and nothing tells us when it has. The reader may even splice them on to another
  // pipe. So the caller must never write to those pages again. It may unmap or discard them,
  // because the kernel keeps a page alive while a pipe refers to it. That is why only a Buffer that
  // is_mapped() is given. The price is a fresh huge page for each block of RunMemory.
  bool give(std::string_view bytes) override { return send(bytes, true); }

  // Throws a failure that the file system reports only when a file is closed, as NFS and gcsfuse
  // do.
  void check_stored() const;

  // Returns how long the current write has made no progress. Any thread may call this.
  std::chrono::seconds stalled_for() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool send(std::string_view bytes, bool may_keep_pages);

  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();
  bool takes_pages_ = true;  // False once vmsplice has failed on this descriptor.
  int descriptor_;
  std::string name_;
};

// Reads as ByteSource::read does. The message of an error starts with `what_failed`.
std::size_t read_some(int descriptor, std::span<char> into, std::string_view what_failed);

// The file may be a pipe or a terminal. If `stop` is requested while this waits for input, it
// throws ErrorKind::stopped.
void read_in_pieces(const std::string& path, const std::stop_token& stop,
                    const std::function<void(std::string_view)>& take);
std::string read_whole_file(const std::string& path, const std::stop_token& stop = {});

}  // namespace singerlake
