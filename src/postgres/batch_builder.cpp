#include "singerlake/postgres/batch_builder.hpp"

#include <algorithm>
#include <utility>

#include "singerlake/base/size.hpp"
#include "singerlake/base/unicode.hpp"
#include "singerlake/singer/record_template.hpp"

namespace singerlake::postgres {
namespace {

constexpr std::size_t growth_of_vector = 2;  // A vector's capacity can be twice its size.
constexpr std::size_t growth_of_record = 6;  // An array of small numbers grows sixfold as a row.

}  // namespace

void BatchBuilder::add_record(const std::shared_ptr<StreamVersion>& version, std::size_t columns,
                              std::string_view line, const Envelope& envelope, const Place& place,
                              bool is_from_batch_file) {
  constexpr std::size_t block_size = 256 * kibibyte;
  quoted_time_.clear();
  if (const auto& time = envelope.time_extracted;
      time && time->find('\\') == std::string_view::npos) {
    quoted_time_.append(1, '"').append(*time).append(1, '"');  // unquote() will give the same text.
  } else if (time) {
    append_json_string(quoted_time_, *time);
  }
  const std::size_t needed = line.size() + quoted_time_.size() + envelope.table_version.size();
  if (!text_ || text_size_ + needed > text_->size()) {
    seal_block();
    text_ = std::make_shared<Buffer<char>>(std::max(needed, block_size));
    text_size_ = 0;
  }

  std::size_t& index = segment_of_.try_emplace(version.get(), segments_.size()).first->second;
  if (index == segments_.size() || segments_[index].file != place.file) {
    index = segments_.size();
    segments_.push_back({version, text_, place.file, is_from_batch_file});
    size_ += sizeof(Segment) + place.file.size();
  }
  const std::string_view record = record_in({line, envelope.fitted});
  const std::string_view kept = keep(line);
  std::vector<Record>& records = segments_[index].records;
  // Where many streams take turns, most segments have one record. An estimate that is too high for
  // those would make more batches, and each batch takes a COPY for every table.
  size_ += (records.empty() ? 1 : growth_of_vector) * sizeof(Record);
  records.push_back({ordinal_++, place.line, Instant::now(), kept,
                     kept.substr(record.data() - line.data(), record.size()), keep(quoted_time_),
                     keep(envelope.table_version)});
  // A row has a cell for every column, however few values the record has.
  size_ += needed + (growth_of_record * record.size()) + (8 * columns);
}

void BatchBuilder::add_event(decltype(Event::message) message, const Place& place,
                             std::size_t size) {
  batch_.events.push_back({ordinal_++, place, std::move(message)});
  size_ += growth_of_vector * (sizeof(Event) + size);
}

Batch BatchBuilder::take() {
  seal_block();
  text_.reset();
  size_ = 0;
  return std::exchange(batch_, {});
}

std::string_view BatchBuilder::keep(std::string_view text) {
  char* const copy = text_->data() + text_size_;
  text_size_ += text.copy(copy, text.size());
  return {copy, text.size()};
}

void BatchBuilder::seal_block() {
  if (segments_.empty()) return;
  segment_of_.clear();
  segments_.shrink_to_fit();  // size_ does not count the spare capacity.
  batch_.converted.push_back(
      workers_.submit([&converter = converter_,
                       segments = std::exchange(segments_, {})](std::size_t /*worker*/) mutable {
        for (Segment& segment : segments) converter.convert(segment);
        return std::move(segments);
      }));
}

}  // namespace singerlake::postgres
