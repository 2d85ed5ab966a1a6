#include "singerlake/lake/notices.hpp"

#include <fmt/format.h>

#include "singerlake/base/text.hpp"

namespace singerlake {
namespace {

std::string describe(Notice notice, std::uint64_t count) {
  const std::string records = counted(count, "record");
  switch (notice) {
    case Notice::time_from_neighbour:
      return records + " had no time, and took that of a neighbouring record";
    case Notice::time_from_name:
      return records + " had no time, and took the one in the file's name";
    case Notice::time_from_modification:
      return records + " had no time, and took the file's modification time";
    case Notice::outside_named_range:
      return records +
             " had a time outside the range in the chunk's name, and so may be sent out of order, "
             "or be missed by a time window or a bookmark; if the times have no UTC offset, check "
             "timezone, or set trust_file_names: false to use the records' own times";
    case Notice::non_finite_number:
      return records +
             " held NaN or Infinity, which is not JSON and which some targets refuse; set "
             "sanitize: true to replace such values with null";
    case Notice::sanitized:
      return "sanitized " + records + " that held NUL, half a surrogate pair, NaN or Infinity";
    case Notice::unknown_type:
      return "dropped " + counted(count, "message") + " of an unknown type";
    case Notice::property_held_back:
      return records +
             " had properties that the catalog does not list; those were left out, because the "
             "catalog deselects other properties. To send them, add them to the catalog";
    case Notice::property_without_column:
      return records +
             " had properties that the schema does not declare; those were left out, because they "
             "have no column. To send them, declare them in a catalog";
    case Notice::misshapen_for_mask:
      return records +
             " had a value of another shape than mask expects; it was sent as null, "
             "because it may hold what the mask hides";
    case Notice::empty_file:
      return counted(count, "chunk") +
             " held no messages; if a failed copy left a file empty, restore that file";
  }
  return {};
}

}  // namespace

void Notices::add(Notice notice, const std::string& file, std::uint64_t line,
                  std::string_view detail) {
  Occurrences& seen = occurrences_[notice];
  if (seen.count++ > 0) return;
  seen.first = {file, line};
  seen.detail = excerpt(detail);
}

void Notices::add(const Notices& later) {
  for (const auto& [notice, seen] : later.occurrences_) {
    const auto [own, is_new] = occurrences_.try_emplace(notice, seen);
    if (!is_new) own->second.count += seen.count;
  }
}

void Notices::report(Log& log) const {
  for (const auto& [notice, seen] : occurrences_) {
    log.warn(fmt::format("{} (first: {}{}{})", describe(notice, seen.count), seen.detail,
                         seen.detail.empty() ? "" : " in ", to_string(seen.first)));
  }
}

}  // namespace singerlake
