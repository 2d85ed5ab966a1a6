#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "singerlake/base/assert.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/time/instant.hpp"
#include "singerlake/base/time/time_zone.hpp"
#include "singerlake/json/value.hpp"

namespace singerlake {

enum class SettingType : std::uint8_t {
  text,
  path,
  names,
  time,
  zone,
  choice,
  boolean,
  count,
  size,
  duration,
  object,
};

// One row of a program's table of settings, from which its flags, its config file's keys and its
// help all come.
struct Setting {
  std::string name;
  SettingType type;
  std::string help;
  std::string default_text;  // As a flag would spell it. Empty if there is none.
  std::vector<std::string> choices;
  std::int64_t least = 1;  // Of a count or a size.
  bool required = false;
  // If not, the setting is only accepted in a config that is shared with another program.
  bool is_flag = true;
  bool is_secret = false;  // No message quotes its value.
  bool may_be_empty = false;
  // A later flag, source or member replaces an earlier one. That is refused where it could let data
  // out by mistake.
  bool may_be_replaced = true;

  // "--start-date". A list's flag is repeated, and so is singular: "--stream".
  std::string flag() const;
  // "PATH", "merged|as_written"
  std::string placeholder() const;

  // The value that the text of a flag stands for. It is not yet checked.
  Json from_text(std::string_view text) const;
  // Returns what a value in a config file stands for. Templates write every value as a string, as
  // in "1000" and "true", and some tools write a whole number as 1000.0.
  Json normalize(const Json& value) const;
  // Throws ErrorKind::usage, naming the setting and what it takes.
  void check(const Json& value) const;
  // Throws ErrorKind::usage if parsing `text`, which is checked JSON, would lose a stream or a
  // property that may not be replaced.
  void check_for_repeats(std::string_view text) const;
};

// The error for a second value of something that may not be replaced.
Error given_twice(std::string_view what);

using SettingsTable = std::vector<Setting>;

// The values of a program's settings. Sources are applied one by one, and a later one wins.
class Settings {
 public:
  // `table` must outlive the settings.
  explicit Settings(const SettingsTable& table) : table_(table) {}

  // `values` maps names to values, where null unsets. `source` names it in messages.
  // Throws ErrorKind::usage for a wrong value; an unknown name only adds a warning.
  void apply(const Json& values, const std::string& source);
  const std::vector<std::string>& warnings() const { return warnings_; }
  void check_required() const;

  // Each gives the value, or else the default. `name` must be in the table, with that type.
  bool has(std::string_view name) const { return !value(name).is_null(); }
  // Returns whether the setting was given as null, which otherwise means its default.
  bool is_given_as_null(std::string_view name) const {
    return values_.contains(name) && values_[name].is_null();
  }
  std::string text(std::string_view name) const { return value(name).text(); }
  std::vector<std::string> names(std::string_view name) const;
  std::optional<Instant> time(std::string_view name, const TimeZone& default_zone) const;
  Json object(std::string_view name) const { return value(name); }
  TimeZone zone(std::string_view name) const;
  bool boolean(std::string_view name) const { return value(name).is_true(); }
  std::optional<std::int64_t> count(std::string_view name) const {
    return value(name).as_integer();
  }
  std::uint64_t size(std::string_view name) const;
  std::chrono::duration<double> duration(std::string_view name) const;

  // `values` must have an entry for each of the setting's choices.
  template <typename Enum>
  Enum choice(std::string_view name, const std::map<std::string, Enum>& values) const {
    ASSERT(values.size() == setting(name).choices.size());
    return values.at(to_lower(text(name)));
  }

 private:
  const Setting& setting(std::string_view name) const;
  Json value(std::string_view name) const;

  const SettingsTable& table_;
  Json values_ = Json::object();
  std::vector<std::string> warnings_;
};

}  // namespace singerlake
