#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <string>

namespace singerlake {

// Decides which STATE is safe to echo.
//
// A holder, such as the writer of a stream, buffers input before it passes it to the publisher. The
// watermark queues the holders in the order in which they began to buffer, and notes for each the
// latest STATE at that moment. The STATE of the oldest holder is safe, because all input before it
// has reached the publisher. If the queue is empty, the latest STATE is safe.
//
// For example, after STATE 1, a record of "users" and STATE 2, only STATE 1 is safe until "users"
// is flushed.
class StateWatermark {
 public:
  using State = std::shared_ptr<const std::string>;

  class Holder {
   public:
    virtual ~Holder() = default;
    // Passes all buffered input to the publisher, and calls leave().
    virtual void flush() = 0;
  };

 private:
  struct Waiting {
    Holder* holder;
    std::chrono::steady_clock::time_point since;
    State state_before;
    std::size_t pinned_size;
  };

 public:
  // A holder's place in the queue, or nullopt if it is not queued.
  using Ticket = std::optional<std::list<Waiting>::iterator>;

  // join() does nothing if the holder is already queued, and leave() does nothing if it is not.
  void join(Holder& holder, Ticket& ticket);
  void leave(Ticket& ticket);
  // A holder calls this if it has lost input. Its entry stays in the queue for good, so that no
  // later STATE is echoed.
  static void abandon(Ticket& ticket) { ticket.reset(); }

  void note_state(std::string_view value) { latest_ = std::make_shared<const std::string>(value); }
  // Returns the safe STATE, or null if there is none or it has been returned before.
  State take_safe_state();

  void flush_those_older_than(std::chrono::duration<double> age);

 private:
  std::list<Waiting> waiting_;
  State latest_;
  State taken_;
  std::size_t pinned_size_ = 0;
};

}  // namespace singerlake
