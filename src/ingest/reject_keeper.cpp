#include "singerlake/ingest/reject_keeper.hpp"

#include <fmt/format.h>

namespace singerlake {

void RejectKeeper::reject(const Place& place, const Error& cause, const SpillBuffer& original) {
  keep(place, cause, original);
  const auto& allowed = context_.options.max_errors;
  if (allowed && count_ > *allowed) {
    throw Error(ErrorKind::rejected, cause.what())
        .at(place)
        .with_remedy(
            fmt::format("The line is kept in {}; raise max_errors to go on past such lines",
                        context_.publisher.rejects_location()));
  }
  log_.warn(fmt::format("rejected {}", cause.at(place).what()));
}

void RejectKeeper::reject_fatally(const Place& place, const Error& cause,
                                  const SpillBuffer& original) {
  keep(place, cause, original);
  throw Error(ErrorKind::rejected, cause.what())
      .at(place)
      .with_remedy("The line is kept in " + context_.publisher.rejects_location());
}

void RejectKeeper::keep(const Place& place, const Error& cause, const SpillBuffer& original) {
  if (!held_) held_ = std::make_unique<Rejects>(context_.compressors.space());
  context_.watermark.join(*this, ticket_);
  held_->add(place, cause.what(), [&](ByteSink& sink) { original.copy_to(sink); });
  ++count_;
}

void RejectKeeper::flush() {
  if (held_) context_.publisher.publish(std::move(held_));
  context_.watermark.leave(ticket_);
}

}  // namespace singerlake
