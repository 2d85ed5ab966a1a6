#include "singerlake/singer/stated_time.hpp"

#include <fmt/format.h>

#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/time_parser.hpp"

namespace singerlake {

StatedTime stated_time(const Envelope& envelope, const TimeZone& default_zone) {
  StatedTime stated{.faults = {.lower_case_type = !envelope.type_is_upper_case,
                               .unusual_time = envelope.has_time_member,
                               .missing_time = !envelope.has_time_member}};
  const auto text = envelope.time_extracted ? envelope.time_extracted : envelope.extracted_at;
  if (!text) return stated;
  const auto parsed = parse_time(*text, default_zone);
  if (!parsed) {
    throw Error(ErrorKind::bad_line,
                fmt::format(R"({} is "{}", not a time such as "2024-03-01T10:00:00Z")",
                            envelope.time_extracted ? "time_extracted" : "_sdc_extracted_at",
                            excerpt(*text)));
  }
  stated.time = parsed->instant;
  if (envelope.time_extracted && parsed->is_canonical) stated.faults.unusual_time = false;
  return stated;
}

}  // namespace singerlake
