// A time that is read must be written so that it reads back the same.
#include "singerlake/base/time/time_parser.hpp"

#include "fuzz/fuzzing.hpp"

namespace singerlake::testing {

void try_input(const std::string& input) {
  static const TimeZone berlin = TimeZone::find("Europe/Berlin").value_or(TimeZone());
  for (const TimeZone& zone : {TimeZone(), berlin}) {
    const auto time = parse_time(input, zone);
    TimeReader reader(zone);
    reader.read(input.substr(0, 16) + ":30Z");
    const auto quick = reader.read(input);
    require(quick.has_value() == time.has_value());
    if (!time || !quick) continue;
    require(quick->instant == time->instant && quick->is_canonical == time->is_canonical);
    const std::string written = to_string(time->instant);
    const auto again = parse_time(written, zone);
    require(again && again->is_canonical && again->instant == time->instant);
    if (time->is_canonical) require(input.substr(0, 19) == written.substr(0, 19));
  }
}

}  // namespace singerlake::testing
