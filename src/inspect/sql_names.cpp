#include "singerlake/inspect/sql_names.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/format.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/base/unicode.hpp"

namespace singerlake {
namespace {

using Kind = NameProblem::Kind;
// Maps each spelling that the target uses to all the names that end up with that spelling.
using NameGroups = std::map<std::string, std::vector<std::string>>;

constexpr std::size_t longest_name = 63;

bool is_storable_text(std::string_view name) {
  while (const auto point = first_code_point(name)) {
    if (point->value == 0 || is_surrogate(point->value)) return false;
    name.remove_prefix(point->length);
  }
  return name.empty();
}

bool is_system_column(std::string_view name) {
  return is_one_of(name, {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"});
}

// SQLAlchemy names a statement's parameter after its column, and respells these characters.
std::string parameter_name_of(std::string name) {
  constexpr std::string_view written = "%():.[] ";
  constexpr std::string_view respelled = "PAZC____";
  for (char& c : name) {
    if (const std::size_t index = written.find(c); index != std::string_view::npos)
      c = respelled[index];
  }
  return name;
}

// Returns a usable name, and adds it to `groups` so that no later replacement is the same.
std::string replacement_for(const std::string& name, NameGroups& groups) {
  const bool keeps_non_ascii = is_storable_text(name);
  std::string plain = name;
  std::ranges::replace_if(
      plain,
      [&](char c) { return !is_letter_or_digit(c) && (!keeps_non_ascii || (c & 0x80) == 0); }, '_');
  if (plain.empty() || is_system_column(plain)) plain += '_';
  if (plain.size() > longest_name || groups.contains(plain)) {
    plain = fmt::format("{}_{:.8}", first_bytes(plain, longest_name - 9), to_hex(digest_of(name)));
  }
  groups.try_emplace(plain);
  return plain;
}

// `judge` is given a name, the target's spelling of it and all names with that spelling. It returns
// the problem, if there is one, without its replacement.
std::vector<NameProblem> find_problems(const std::vector<std::string>& names,
                                       const auto& spelling_of, const auto& judge) {
  NameGroups groups;
  for (const std::string& name : names) groups[spelling_of(name)].push_back(name);
  std::vector<NameProblem> problems;
  for (const std::string& name : names) {
    const std::string spelling = spelling_of(name);
    if (std::optional<NameProblem> problem = judge(name, spelling, groups.at(spelling))) {
      problem->replacement = replacement_for(name, groups);
      problems.push_back(std::move(*problem));
    }
  }
  return problems;
}

std::optional<NameProblem> judge_table(const std::string& stream, const std::string& table,
                                       const std::vector<std::string>& sharers) {
  if (table.size() > longest_name) return NameProblem{Kind::too_long, stream};
  if (table.empty()) return NameProblem{Kind::unusable, stream, "nothing follows the last '-'"};
  if (std::ranges::count(table, '.') > 1)
    return NameProblem{Kind::unusable, stream, "it holds more than one dot"};
  if (!is_storable_text(table))
    return NameProblem{Kind::unusable, stream, "it holds NUL or half a surrogate pair"};
  if (sharers.size() == 1 || stream == table) return std::nullopt;
  return NameProblem{Kind::shared, stream,
                     fmt::format("{} all load into {}", list_for_people(sharers), table)};
}

std::optional<NameProblem> judge_column(const std::string& name, const std::string& parameter,
                                        const std::vector<std::string>& sharers) {
  const auto problem = [&](Kind kind, std::string_view cause) {
    return NameProblem{kind, name, fmt::format("'{}' {}", excerpt(name), cause)};
  };
  if (name.size() > longest_name) return problem(Kind::too_long, "is longer than 63 bytes");
  if (name.empty()) return problem(Kind::unusable, "is empty");
  if (is_system_column(name)) return problem(Kind::unusable, "is the name of a system column");
  if (!is_storable_text(name)) return problem(Kind::unusable, "holds NUL or half a surrogate pair");
  if (sharers.size() == 1 || name == parameter) return std::nullopt;
  return problem(Kind::shared, "is one of several that would all get the same value: " +
                                   list_for_people(sharers));
}

}  // namespace

std::vector<NameProblem> problems_of_table_names(const std::vector<std::string>& streams) {
  const auto table_of = [](const std::string& stream) {
    return stream.substr(stream.rfind('-') + 1);
  };
  return find_problems(streams, table_of, judge_table);
}

std::vector<NameProblem> problems_of_column_names(const std::vector<std::string>& properties) {
  return find_problems(properties, parameter_name_of, judge_column);
}

}  // namespace singerlake
