// Applies the streams' histories to a listing. That takes two steps:
//
// 1. apply_histories() leaves the files that count, each record in exactly one of them. Commands
//    that are about files, such as `verify`, stop here.
// 2. with_originals() puts the original chunks in the place of each rewritten one. Everything that
//    orders records or keeps bookmarks works on these, and so does not notice maintenance.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "singerlake/lake/listing.hpp"
#include "singerlake/lake/message_reader.hpp"

namespace singerlake {

// `folders` are the keys of the folders in which a history was seen. `narrow` may be empty. Only a
// history that `cache` lacks is read, and `cache` is brought up to date.
void apply_histories(Listing& listing, const std::set<std::string>& folders, const Store& store,
                     const StreamNarrowing& narrow, HistoryCache& cache);

// Says whether a pass can probably do without the originals of a rewritten chunk.
using StaysWhole = std::function<bool(const StreamFolder&, SecondRange)>;

// `stays_whole` may be empty. This may be called again on its own result. Throws if a history is
// damaged.
Listing with_originals(Listing listing, const StaysWhole& stays_whole);

// Groups the indexes below `count` by the file of their chunks, in the order in which the files
// first appear. Within a group, the chunks are in the order of the file's lines.
std::vector<std::vector<std::size_t>> group_by_file(
    std::size_t count, const std::function<const Chunk&(std::size_t)>& chunk_at);

// Reads a whole file, and returns its MessageDigest.
std::uint64_t digest_of_messages(std::unique_ptr<ByteSource> file, MessageReader& reader,
                                 const std::stop_token& stop);

}  // namespace singerlake
