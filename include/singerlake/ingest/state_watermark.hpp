#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <string>

namespace singerlake {

// Who holds input that the publisher has not been given yet, longest first, and so which STATE is
// safe to echo: the last one before the oldest of them began to hold anything.
class StateWatermark {
 public:
  using State = std::shared_ptr<const std::string>;

  class Holder {
   public:
    virtual ~Holder() = default;
    // Gives all that it holds to the publisher, and leaves the watermark.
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
  // A holder's place in line, if it has one.
  using Ticket = std::optional<std::list<Waiting>::iterator>;

  // Both do nothing where `ticket` says that it is done already.
  void join(Holder& holder, Ticket& ticket);
  void leave(Ticket& ticket);
  // For a holder that has lost what it held: it stays in line, so that no later STATE gets past.
  static void abandon(Ticket& ticket) { ticket.reset(); }

  void note_state(std::string_view value) { latest_ = std::make_shared<const std::string>(value); }
  // Null if there is none, or it was taken before.
  State take_safe_state();

  void flush_those_older_than(std::chrono::duration<double> age);

 private:
  std::list<Waiting> waiting_;
  State latest_;
  State taken_;
  std::size_t pinned_size_ = 0;
};

}  // namespace singerlake
