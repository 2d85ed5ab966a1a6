#pragma once

#include <cstdint>
#include <optional>

#include "singerlake/replay/state/chunk_digests.hpp"

namespace singerlake {

// What has changed behind a bookmark since it was written. The items point into the ChunkDigests
// that were audited.
struct Audit {
  // Why an earlier run may have sent records of the chunks in `late`. A later value outranks an
  // earlier one.
  enum class Doubt : std::uint8_t {
    none,
    changed_size,  // A chunk has been replaced, or has grown.
    unknown,       // The digests have changed, and nothing shows which chunks are new.
    other_lake,    // Little or nothing shows that the bookmark comes from this lake.
  };

  // The chunks that are late or, if there is a doubt, that may be.
  ChunkDigests::Items late;
  Doubt doubt = Doubt::none;
  // Those of `late` that an interrupted run had begun to append.
  ChunkDigests::Items begun;
  // Whether the bookmark has seen chunks, and all of them are gone.
  bool is_all_gone = false;
  // The span in which some chunks have expired, and modification times cannot show whether another
  // has come late.
  std::optional<SecondRange> unchecked;
};

// Finds the chunks that start behind the bookmark and that it has not seen.
//
// Each band is settled by the first of these methods that applies:
//
// 1. Proof. If no chunk was deleted, the band's count says how many are new, and its digest proves
//    a guess at which they are. For example, a bookmark stores (2 chunks, sum 14), and the band now
//    has (4 chunks, sum 25). If the two newest files have the digests 4 and 7, they are the late
//    ones. A few other guesses are tried too, so a copied lake or an old file time does no harm.
// 2. Times of arrival. If chunks were deleted, no proof is possible, and the new chunks are those
//    that Arrivals::is_new() accepts. That needs modification times that have not changed, which
//    is checked on every chunk that is known to have been seen.
// 3. Expiry. Without such times, a band that has lost chunks and reaches back to the oldest ones
//    is taken to have only expired, and is reported as unchecked.
// 4. Otherwise there is a doubt, and every chunk of the band that is not known to be seen is late.
//
// One case goes unnoticed: a late file whose time lies among those of the seen files, in a band
// that has lost more chunks than it has gained.
Audit audit(const ChunkDigests& digests, const Bookmark& bookmark);

}  // namespace singerlake
