#include "singerlake/base/time/instant.hpp"

#include <chrono>

#include <date/date.h>

namespace singerlake {
namespace {

// Times are formatted by hand for speed: in a lake whose records have no times, every record needs
// one formatted.
void put_digits(std::string& text, std::size_t end, std::int64_t value) {
  for (; value > 0; value /= 10) text[--end] = static_cast<char>('0' + (value % 10));
}

}  // namespace

Instant Instant::now() {
  const auto elapsed = std::chrono::system_clock::now().time_since_epoch();
  const auto whole = std::chrono::floor<std::chrono::seconds>(elapsed);
  return {whole.count(),
          static_cast<std::int32_t>(std::chrono::nanoseconds(elapsed - whole).count())};
}

std::string to_string(Instant time) {
  time = SecondRange{Instant::first_second, Instant::last_second}.clamp(time);
  const date::sys_seconds moment{std::chrono::seconds(time.seconds)};
  const auto midnight = date::floor<date::days>(moment);
  const date::year_month_day day(midnight);
  const date::hh_mm_ss clock(moment - midnight);

  std::string text = "0000-00-00T00:00:00.000000000Z";
  put_digits(text, 4, static_cast<int>(day.year()));
  put_digits(text, 7, static_cast<unsigned>(day.month()));
  put_digits(text, 10, static_cast<unsigned>(day.day()));
  put_digits(text, 13, clock.hours().count());
  put_digits(text, 16, clock.minutes().count());
  put_digits(text, 19, clock.seconds().count());
  put_digits(text, 29, time.nanoseconds);

  if (time.nanoseconds == 0) {
    text.resize(19);
  } else if (time.nanoseconds % 1'000'000 == 0) {
    text.resize(23);
  } else {
    text.resize(time.nanoseconds % 1000 == 0 ? 26 : 29);
  }
  text += 'Z';
  return text;
}

std::string to_compact_string(std::int64_t seconds) {
  std::string text = to_string(Instant{seconds, 0});
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return text;
}

}  // namespace singerlake
