#include "singerlake/lake/rejects.hpp"

#include "singerlake/base/digest.hpp"
#include "singerlake/base/instant.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {
namespace {

class LastByteWatcher : public ByteSink {
 public:
  explicit LastByteWatcher(ByteSink& sink) : sink_(sink) {}

  void write(std::string_view bytes) override {
    if (!bytes.empty()) last = bytes.back();
    sink_.write(bytes);
  }

  char last = '\n';

 private:
  ByteSink& sink_;
};

}  // namespace

void Rejects::add(const Place& place, std::string_view reason, const Stash& original) {
  if (lacks_newline_) lines_.write("\n");
  LastByteWatcher watcher(lines_);
  original.copy_to(watcher);
  lacks_newline_ = watcher.last != '\n';

  reasons_.write(
      to_string(Json::object({{"file", Json::string(place.file)},
                              {"line", Json::integer(static_cast<std::int64_t>(place.line))},
                              {"reason", Json::string(reason)}})) +
      '\n');
}

void Rejects::publish(WritableStore& store, const std::string& folder) const {
  const std::string stem = to_compact_string(Instant::now().seconds) + '-' + to_hex(random_id());
  for (const auto& [content, extension] :
       {std::pair{&lines_, ".rejected"}, std::pair{&reasons_, ".jsonl"}}) {
    const auto draft = store.draft_in(folder);
    content->copy_to(*draft);
    if (!draft->publish_as(stem + extension)) {
      throw Error(ErrorKind::io, store.location(folder + stem + extension) + " exists already");
    }
  }
}

}  // namespace singerlake
