#include "singerlake/replay/emit/batch_sink.hpp"

#include <fmt/core.h>

#include "singerlake/base/digest.hpp"
#include "singerlake/base/error.hpp"
#include "singerlake/base/text.hpp"
#include "singerlake/codec/codec.hpp"
#include "singerlake/json/write.hpp"
#include "singerlake/store/local_writer.hpp"

namespace singerlake {
namespace {

void write_batch_file(const SpillBuffer& rows, const BatchOptions& batch, const std::string& name) {
  LocalWriter folder(batch.folder);
  const auto draft = folder.draft_in("");
  const std::size_t member_size = member_size_for(batch.codec);
  std::string plain(member_size, '\0');
  for (std::size_t offset = 0, count = 0; offset < rows.size(); offset += count) {
    count = rows.read(offset, plain);
    draft->write(compress_member(batch.codec, {plain.data(), count}));
  }
  if (!draft->publish_as(name)) throw Error(ErrorKind::io, batch.folder + name + " exists already");
}

}  // namespace

Batcher::Batcher(const ReplayOptions& options, const BatchOptions& batch, WorkerPool& pool,
                 Output& output)
    : renames_(options.renames),
      batch_(batch),
      pool_(pool),
      output_(output),
      space_(std::make_shared<SpillSpace>(options.temp_dir, options.memory.spill_buffers)),
      run_id_(to_hex(random_id())) {
  LocalWriter(batch.folder).check_writable("");
}

std::uint64_t Batcher::room_for(const Stream& stream) const {
  return batch_.size - (holds_rows_of(stream) ? open_.at(stream.name)->count : 0);
}

void Batcher::add(const Stream& stream, std::string_view rows, std::uint64_t count) {
  auto& open = open_[stream.name];
  if (!open) open = std::make_unique<Rows>(space_);
  open->bytes.write(rows);
  open->count += count;
}

void Batcher::seal(const Stream& stream) {
  auto node = open_.extract(stream.name);
  if (!node || has_failed_) return;
  // Targets differ on whether a manifest's URL is percent-decoded, so the name needs no encoding.
  const std::string name =
      fmt::format("{}{:.60}-{}-{}.jsonl{}", batch_.prefix, letters_of(stream.name), run_id_,
                  ++files_, extension_of(batch_.codec));
  const Json message = Json::object({
      {"type", Json::string("BATCH")},
      {"stream", Json::string(renames_.output_name(stream.name))},
      {"encoding", Json::object({{"format", Json::string("jsonl")},
                                 {"compression",
                                  Json::string(batch_.codec == Codec::gzip ? "gzip" : "none")}})},
      {"manifest", Json::strings({"file://" + batch_.folder + name})},
  });
  waiting_.push_back(
      {to_string(message) + '\n', pool_.submit([rows = std::move(node.mapped()), batch = batch_,
                                                name](std::size_t /*worker*/) mutable {
         write_batch_file(std::exchange(rows, nullptr)->bytes, batch, name);
       })});
  release(4 * pool_.size());
}

void Batcher::write_lines(std::string lines) {
  waiting_.push_back({std::move(lines)});
  release(4 * pool_.size());
}

void Batcher::release(std::size_t most_left) {
  if (has_failed_) return;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Message& next = waiting_.front();
    if (next.file.valid()) {
      if (waiting_.size() <= most_left &&
          next.file.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
        break;
      has_failed_ = true;
      next.file.get();
      has_failed_ = false;
    }
    output_.write_lines(next.lines);
    output_.flush();
  }
}

}  // namespace singerlake
