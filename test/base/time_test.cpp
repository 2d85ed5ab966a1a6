#include <ctime>

#include "singerlake/base/time/time_parser.hpp"

#include "support/testing.hpp"

namespace singerlake::testing {
namespace {

// The time in UTC, with a star if its spelling needs no rewriting.
std::string reading_of(std::string_view text, const TimeZone& zone = {}) {
  const auto time = parse_time(text, zone);
  return time ? to_string(time->instant) + (time->is_canonical ? "*" : "") : "refused";
}

}  // namespace

TEST_CASE("every spelling of a time is read", "[base]") {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"2024-03-01T10:00:00Z", "2024-03-01T10:00:00Z*"},
      {"2024-03-01T10:00:00.5+00:00", "2024-03-01T10:00:00.500Z*"},
      {"2024-03-01T10:00:00.1234567899Z", "2024-03-01T10:00:00.123456789Z*"},
      {"2024-03-01t10:00:00Z", "2024-03-01T10:00:00Z"},
      {"2024-03-01T10:00:00z", "2024-03-01T10:00:00Z"},
      {"2024-03-01 10:00:00.000001Z", "2024-03-01T10:00:00.000001Z"},
      {"2024-03-01T10:00:00,25Z", "2024-03-01T10:00:00.250Z"},
      {"2024-03-01T10:00:00-00:00", "2024-03-01T10:00:00Z"},
      {"2024-03-01T10:00:00+0000", "2024-03-01T10:00:00Z"},
      {"2024-03-01T00:30:00+05:45", "2024-02-29T18:45:00Z"},
      {"2024-03-01 10:00:00 -0330", "2024-03-01T13:30:00Z"},
      {"2024-03-01 10:00:00+02", "2024-03-01T08:00:00Z"},
      {"2024-03-01T10:00Z", "2024-03-01T10:00:00Z"},
      {"2024-03-01T10:00:00", "2024-03-01T10:00:00Z"},
      {"20240301T100001Z", "2024-03-01T10:00:01Z"},
      {"20240301T1000+0100", "2024-03-01T09:00:00Z"},
      {"2024-03-01", "2024-03-01T00:00:00Z"},
      {"2016-12-31T23:59:60.5Z", "2016-12-31T23:59:59.999999999Z"},
      {"0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z*"},
      {"1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.500Z*"},
      {"9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z*"},
  };
  for (const auto& [text, expected] : cases) {
    CAPTURE(text);
    CHECK(reading_of(text) == expected);
  }
}

TEST_CASE("what is not a time is refused", "[base]") {
  for (const char* text : {"",
                           "1709287200",
                           "1709287200000",
                           "20240301",
                           "yesterday",
                           "01/03/2024",
                           "2023-02-29",
                           "2024-13-01",
                           "2024-3-1",
                           "2024-0301",
                           "2024-03-01T",
                           "2024-03-01T24:00:00Z",
                           "2024-03-01T10:60:00Z",
                           "2024-03-01T10:00:61Z",
                           "2024-03-01T10:00:00.Z",
                           "2024-03-01T10:00:00Zz",
                           "2024-03-01T10:00:00+24:00",
                           "2024-03-01T10:00:00 ",
                           "0000-01-01",
                           "9999-12-31T23:59:59-01:00"}) {
    CAPTURE(text);
    CHECK(reading_of(text) == "refused");
  }
}

TEST_CASE("a time in the minute of the one before is read as it is alone", "[base]") {
  const TimeZone utc;
  TimeReader reader(utc);
  Chance chance(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text = chance.pick({"2024-03-01T10:00", "2024-03-01T10:00", "2024-02-30T10:00"});
    text += chance.pick({":00", ":59", ":60", ":7", ":6x", ""});
    text += chance.pick({"", "", ".", ".5", ".000250", ".123456789", ".1234567891", ",5"});
    text += chance.pick({"Z", "Z", "+00:00", "+02:00", "z", "", "ZZ"});
    INFO(text);
    const auto alone = parse_time(text, utc);
    const auto found = reader.read(text);
    REQUIRE(found.has_value() == alone.has_value());
    if (found && alone)
      REQUIRE((found->instant == alone->instant && found->is_canonical == alone->is_canonical));
  }
}

TEST_CASE("a time with no zone is in the given one", "[base]") {
  const TimeZone berlin = TimeZone::find("Europe/Berlin").value_or(TimeZone());
  // Past the last change that a zone's file lists, in both hemispheres.
  const TimeZone sydney = TimeZone::find("Australia/Sydney").value_or(TimeZone());
  CHECK(reading_of("2050-07-15", berlin) == "2050-07-14T22:00:00Z");
  CHECK(reading_of("2050-07-15", sydney) == "2050-07-14T14:00:00Z");
  CHECK(reading_of("2050-01-15", sydney) == "2050-01-14T13:00:00Z");
  CHECK(reading_of("2024-01-15", berlin) == "2024-01-14T23:00:00Z");
  CHECK(reading_of("2024-07-01T12:00:00", berlin) == "2024-07-01T10:00:00Z");
  CHECK(reading_of("2024-07-01T12:00:00Z", berlin) == "2024-07-01T12:00:00Z*");
  CHECK(reading_of("2024-10-27T02:30:00", berlin) == "2024-10-27T00:30:00Z");  // Comes twice.
  CHECK(reading_of("2024-03-31T02:30:00", berlin) == "2024-03-31T01:30:00Z");  // Never comes.
  CHECK_FALSE(TimeZone::find("Mars/Olympus"));
}

TEST_CASE("times agree with the C library, and survive a round trip", "[base]") {
  Chance chance(1);
  for (int i = 0; i < 2000; ++i) {
    const Instant time{static_cast<std::int64_t>(chance.below(200'000'000'000)) - 20'000'000'000,
                       chance.between(0, 999) * chance.pick({0, 1, 1000, 1'000'000})};
    const std::time_t seconds = time.seconds;
    std::tm fields{};
    std::string expected(20, '\0');
    expected.resize(std::strftime(expected.data(), 20, "%FT%T", ::gmtime_r(&seconds, &fields)));
    REQUIRE(to_string(time).substr(0, 19) == expected);
    REQUIRE(parse_time(to_string(time), {}).value_or(ParsedTime{}).instant == time);
  }
}

}  // namespace singerlake::testing
