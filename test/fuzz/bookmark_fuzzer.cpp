// A state is refused with an Error, or is usable and is written back as it was understood.
#include "singerlake/base/error.hpp"
#include "singerlake/replay/state/audit.hpp"
#include "singerlake/replay/state/state.hpp"

#include "fuzz/fuzzing.hpp"

namespace singerlake::testing {
namespace {

void check_bookmark(const Bookmark& bookmark) {
  const Chunk chunk;
  const std::int64_t second = bookmark.last_sent.time.seconds;
  audit(ChunkDigests({{&chunk, {second - 100, second}, {.digest = 1}}}), bookmark);
  try {
    const Bookmark again = bookmark_from(to_json(bookmark));
    require(again.last_sent == bookmark.last_sent && again.seen == bookmark.seen &&
            to_json(again) == to_json(bookmark));
  } catch (const Error&) {
    require(false);
  }
}

}  // namespace

void try_input(const std::string& input) {
  try {
    const State state = State::parse(input);
    require(State::parse(state.line()).bookmarks() == state.bookmarks());
    for (const auto& [stream, text] : state.bookmarks())
      check_bookmark(bookmark_from(Json::parse(text)));
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::usage);
  }
}

}  // namespace singerlake::testing
