#include "singerlake/lake/rejects.hpp"

#include "singerlake/base/digest.hpp"
#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/json/write.hpp"

namespace singerlake {

void Rejects::add(const Place& place, std::string_view reason,
                  const std::function<void(ByteSink&)>& original) {
  append_original(original);
  const Json line = place.line == 0 ? Json() : Json::count(place.line);
  const Json entry = Json::object(
      {{"file", Json::string(place.file)}, {"line", line}, {"reason", Json::string(reason)}});
  reasons_.write(printable(to_string(entry)) + '\n');
  ++count_;
}

void Rejects::add(const Rejects& later) {
  append_original([&](ByteSink& sink) { later.originals_.copy_to(sink); });
  later.reasons_.copy_to(reasons_);
  count_ += later.count_;
}

void Rejects::for_each(const std::function<void(const Place&, const std::string&)>& visit) const {
  std::string line;
  CallingSink splitter([&](std::string_view bytes) {
    for (const char c : bytes) {
      line += c;
      if (c != '\n') continue;
      const Json entry = Json::from_checked(line);
      visit({entry["file"].text(),
             static_cast<std::uint64_t>(entry["line"].as_integer().value_or(0))},
            entry["reason"].text());
      line.clear();
    }
  });
  reasons_.copy_to(splitter);
}

void Rejects::publish(WritableStore& store, const std::string& folder) const {
  const std::string stem = to_compact_string(Instant::now().seconds) + '-' + to_hex(random_id());
  for (const auto& [content, extension] :
       {std::pair{&originals_, ".rejected"}, std::pair{&reasons_, ".jsonl"}}) {
    const auto draft = store.draft_in(folder);
    content->copy_to(*draft);
    if (!draft->publish_as(stem + extension)) {
      throw Error(ErrorKind::io, store.location(folder + stem + extension) + " exists already");
    }
  }
}

// If an entry does not end in a newline, one is added only when another entry follows it.
void Rejects::append_original(const std::function<void(ByteSink&)>& original) {
  if (std::exchange(lacks_newline_, false)) originals_.write("\n");
  CallingSink watcher([this](std::string_view bytes) {
    if (!bytes.empty()) lacks_newline_ = bytes.back() != '\n';
    originals_.write(bytes);
  });
  original(watcher);
}

}  // namespace singerlake
