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

// The file is not synced. A power failure also ends the target, which then resumes from an earlier
// STATE.
void write_batch_file(const BatchFormat::FileWriter& write, const SpillBuffer& rows,
                      const std::string& path) {
  const auto check = [&](int outcome) {
    if (outcome == 0) return;
    throw system_failure("cannot write a batch file", outcome,
                         "Check the folder and its free space, and run again from the last state")
        .at({path});
  };
  const auto disk = system_disk();
  std::unique_ptr<Disk::File> file;
  check(disk->create(path, file));
  try {
    CallingSink sink([&](std::string_view bytes) { check(file->write(bytes)); });
    write(rows, sink);
    check(file->close());
  } catch (const Error&) {
    disk->remove(path);
    throw;
  }
}

}  // namespace

BatchSink::BatchSink(const BatchOptions& batch, const Transform& transform, Workers& workers,
                     Output& output)
    : transform_(transform),
      batch_(batch),
      format_((batch.is_arrow() ? arrow_format : json_lines_format)(batch, transform)),
      pool_(workers.pool),
      output_(output),
      space_(std::make_shared<SpillSpace>(workers.resources.temp_dir,
                                          workers.resources.memory.spill_buffers)),
      run_id_(to_hex(random_id())) {
  LocalWriter(batch.folder).check_writable("");
}

void BatchSink::schema(const Stream& stream, std::string line) {
  seal(stream.name);
  enqueue({std::move(line)});
}

std::uint64_t BatchSink::room_for(const Stream& stream) const {
  return batch_.size - (holds_rows_of(stream) ? open_.at(stream.name)->count : 0);
}

void BatchSink::rows(const Stream& stream, Lines rows, std::uint64_t count) {
  ASSERT(count <= room_for(stream));
  auto& open = open_[stream.name];
  if (!open) {
    // Another stream's spare is freed, or it would use up the budget of those that still have rows.
    open = std::move(spare_);
    if (!open || open->stream != &stream) open = std::make_shared<Rows>(stream, space_);
    open->count = 0;
  }
  open->bytes.write(rows.text);
  open->count += count;
  if (open->count == batch_.size) seal(stream.name);
}

void BatchSink::release_rows() {
  while (!open_.empty()) seal(open_.begin()->first);
}

// Has a worker write the stream's rows, if it has any, to one file.
void BatchSink::seal(std::string_view stream) {
  auto node = open_.extract(stream);
  if (!node || has_failed_) return;
  // Some targets percent-decode a manifest's URL and others do not, so the name avoids characters
  // that would need encoding.
  const std::string name = fmt::format("{}{:.60}-{}-{}{}", batch_.prefix, letters_of(stream),
                                       run_id_, ++files_, format_->extension());
  const Json message = Json::object({
      {"type", Json::string("BATCH")},
      {"stream", Json::string(transform_.renames.output_name(std::string(stream)))},
      {"encoding", Json::object({{"format", Json::string(batch_.format)},
                                 {"compression",
                                  Json::string(batch_.codec == Codec::gzip ? "gzip" : "none")}})},
      {"manifest", Json::strings({"file://" + batch_.folder + name})},
  });
  auto full_rows = node.mapped()->count == batch_.size ? node.mapped() : nullptr;
  enqueue({to_string(message) + '\n',
           pool_.submit([rows = std::move(node.mapped()), write = format_->file_writer(),
                         path = batch_.folder + name](std::size_t /*worker*/) mutable {
             write_batch_file(write, std::exchange(rows, nullptr)->bytes, path);
           }),
           std::move(full_rows)});
}

void BatchSink::enqueue(Message message) {
  waiting_.push_back(std::move(message));
  send_ready(4 * pool_.size());
}

// Sends the messages whose files are complete, and waits for more until `most_left` remain.
void BatchSink::send_ready(std::size_t most_left) {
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
      spare_ = std::move(next.full_rows);
      if (spare_) spare_->bytes.clear();
    }
    output_.write_lines(next.lines);
    output_.flush();
  }
}

}  // namespace singerlake
