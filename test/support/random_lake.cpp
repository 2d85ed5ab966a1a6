#include "support/random_lake.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/reference_codecs.hpp"

namespace singerlake::testing {

std::string RandomLake::add_random_chunk(int earliest_second) {
  const std::string stream = chance_.pick({"a", "a-1", "b"});
  const std::int64_t start = (earliest_second + chance_.between(0, 29)) * time_scale_;
  const int span = chance_.pick({0, 0, 1, 5, 20});
  std::vector<Instant> times(chance_.pick<std::size_t>({1, 2, 10, 60}));
  const bool has_fractions = chance_.one_in(2);
  for (Instant& time : times) {
    time = at(start + (chance_.between(0, span) * time_scale_),
              has_fractions ? chance_.pick({0, 1, 500'000'000, 999'999'999}) : 0);
  }
  if (!chance_.one_in(3)) std::ranges::sort(times);

  const auto [earliest, latest] = std::ranges::minmax(times);
  SecondRange range{earliest.seconds, latest.seconds};
  const bool is_ranged = !chance_.one_in(6);
  const SecondRange real_range = range;
  if (is_ranged && names_may_lie && chance_.one_in(8)) range.first = range.last = times[0].seconds;

  std::uint64_t sequence = 0;
  std::string key = fmt::format("raw/tap/{}/part{}.singer", stream, next_id_);
  while (is_ranged && store.files.contains(key = chunk_key(stream, range.first - at(0).seconds,
                                                           range.last - at(0).seconds, sequence))) {
    sequence += chance_.pick({1, 9});
  }

  Strings lines{schema_line(stream)};
  for (const Instant time : times) {
    const std::string padding(chance_.one_in(40) ? 3000 : chance_.below(30), 'x');
    lines.push_back(record_line(stream, next_id_++, time, R"(,"pad":")" + padding + '"'));
    records_.push_back({time,
                        stream,
                        {real_range, sequence, key},
                        lines.size(),
                        time,
                        lines.back(),
                        key,
                        is_ranged ? std::optional(range) : std::nullopt});
  }
  store.files[key] =
      compress(chance_.pick({Codec::none, Codec::bzip2, Codec::gzip, Codec::zstd}), joined(lines));
  return key;
}

void RandomLake::add_random_saved_output() {
  std::vector<std::optional<Instant>> stated(chance_.between(0, 40));
  const Instant first = random_time();
  stated.emplace_back(first);
  for (int more = chance_.between(0, 40); more > 0; --more) {
    stated.push_back(chance_.one_in(3) ? std::nullopt : std::optional(random_time()));
  }
  // A record with no time takes that of the record before it, or else the first in the file.
  std::vector<Instant> times;
  times.reserve(stated.size());
  for (const auto& time : stated)
    times.push_back(time.value_or(times.empty() ? first : times.back()));

  const auto [earliest, latest] = std::ranges::minmax(times);
  const ChunkOrder order{
      {earliest.seconds, latest.seconds}, 0, fmt::format("saved{}.singer", next_id_)};
  Strings lines{schema_line("a"), schema_line("b")};
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::string stream = chance_.pick({"a", "b"});
    const std::size_t size = chance_.one_in(6) ? chance_.pick({300, 3000, 70'000}) : 0;
    const std::string padding = R"(,"pad":")" + std::string(size, 'x') + '"';
    lines.push_back(record_line(stream, next_id_, stated[i], padding));
    records_.push_back({times[i], stream, order, lines.size(), times[i],
                        record_line(stream, next_id_++, times[i], padding), order.path});
  }
  store.files[order.path] = joined(lines);
}

void RandomLake::remove_chunk(const std::string& key) {
  std::erase_if(records_, [&](const Record& record) { return record.key == key; });
  store.files.erase(key);
}

Instant RandomLake::random_time() {
  const std::int64_t second = chance_.between(0, 40) * time_scale_;
  return at(second, chance_.pick({0, 1, 2, 500'000'000, 999'999'999}));
}

void RandomLake::choose_random_resources() {
  options.resources.memory = {
      .workers = static_cast<std::size_t>(chance_.between(1, 8)),
      .run_size = chance_.pick<std::size_t>({256, 2048, 65536}),
      .resident_runs = chance_.pick<std::size_t>({0, 4096, 40'000, 10'000'000}),
      .idle_blocks = chance_.pick<std::size_t>({0, 100'000}),
      .spill_windows = chance_.pick<std::size_t>({0, 1'000'000}),
      .read_ahead = chance_.pick<std::size_t>({0, 1'000'000}),
      .turns_before_parallel = chance_.pick<std::size_t>({0, 8})};
  options.resources.memory.merged_blocks = options.resources.memory.resident_runs / 2;
}

std::vector<RandomLake::Record> RandomLake::model() const {
  std::vector<Record> chosen;
  for (Record record : records_) {
    if (!may_open_chunk_of(record) || !options.scope.window.contains(record.time)) continue;
    if (record.named_range && options.scope.trust_file_names) {
      record.chunk.range = *record.named_range;
      record.ordering_time = record.named_range->clamp(record.time);
    }
    chosen.push_back(std::move(record));
  }
  std::ranges::sort(chosen, {}, &Record::key_of_order);
  return chosen;
}

bool RandomLake::may_open(const std::string& key) const {
  return may_open_chunk_of(*std::ranges::find(records_, key, &Record::key));
}

bool RandomLake::may_open_chunk_of(const Record& record) const {
  const auto& range = record.named_range;
  return selects(record.stream) &&
         (!range || !options.scope.trust_file_names ||
          options.scope.window.overlaps(range->earliest(), range->latest()));
}

bool RandomLake::selects(const std::string& stream) const {
  return options.scope.streams.patterns.empty() ||
         std::ranges::count(options.scope.streams.patterns.as_given(), stream) > 0;
}

Strings lines_of(const std::vector<RandomLake::Record>& records) {
  Strings lines;
  for (const auto& record : records) lines.push_back(record.line);
  return lines;
}

}  // namespace singerlake::testing
