#include "singerlake/maintain/chunk_examiner.hpp"

#include <fmt/format.h>

#include "singerlake/lake/original_splitter.hpp"

namespace singerlake {
namespace {

class FileExaminer : public ChunkVisitor {
 public:
  FileExaminer(const StoredFile& file, const RemovalRule& rule) : file_(file), rule_(rule) {}

  void read(ChunkReader& reader) {
    if (const RewrittenChunk* rewritten = file_.front().rewritten) {
      OriginalSplitter(*rewritten, [this](const OriginalChunk& /*original*/) {
        enter(*file_.chunks.at(found.originals.size()));
        return this;
      }).read(reader);
      if (digest_.value() != rewritten->digest)
        throw Error(ErrorKind::damaged, "its messages are not those that maintenance wrote");
    } else {
      Notices notices;
      enter(file_.front());
      reader.read_all(*this, notices);
      if (notices.has(Notice::unknown_type))
        throw Error(ErrorKind::damaged, "it holds a message of an unknown type");
    }
    leave();
    found.digest = digest_.value();
    found.kept_lines = kept_in_file_.count();
    found.kept_messages = kept_in_file_.text();
  }

  void start_over() override {
    found = {.starts_over = true};
    digest_ = {};
    kept_in_file_ = {};
    messages_ = 0;
    enter(file_.front());
  }

  void on_schema(const SchemaMessage& schema) override {
    if (found.schema == nullptr) found.schema = &schema;
    if (found.schema->identity != schema.identity)
      throw Error(ErrorKind::damaged, "it holds several schemas or streams");
  }

  void on_message(const TimedMessage& message) override {
    if (message.header->schema == nullptr)
      throw Error(ErrorKind::damaged, "it holds an ACTIVATE_VERSION without a SCHEMA");
    OriginalChunk& original = found.originals.back();
    if (original.range.clamp(message.time) != message.time) {
      throw Error(ErrorKind::damaged,
                  "a time is outside the range in the chunk's name; if the times have no UTC "
                  "offset, set timezone");
    }
    const LinePlace place{message.time, message.line_number};
    start_ = std::min(start_.value_or(place), place);
    digest_.add(message.line);
    ++messages_;
    const bool is_record = message.header->type == MessageType::record;
    found.records += is_record ? 1 : 0;
    if (filter_ && filter_->removes(message)) return note_removed(message, place);

    kept_in_original_.add(message.line_number);
    kept_in_file_.add(messages_);
    found.kept_records += is_record ? 1 : 0;
    found.kept_size += message.line.size() + 1;
  }

  void on_bad_line(const Place& /*place*/, const Error& cause, MessageReader& /*reader*/) override {
    throw cause;
  }

  Examination found;

 private:
  void enter(const Chunk& chunk) {
    if (!found.originals.empty()) leave();
    found.originals.push_back(chunk.original != nullptr
                                  ? *chunk.original
                                  : OriginalChunk{std::string(chunk.file_name()), file_.range,
                                                  chunk.sequence, file_.stat});
    filter_ = rule_.make_filter ? rule_.make_filter(file_, chunk) : nullptr;
    kept_in_original_ = {};
    start_.reset();
    last_removed_.reset();
  }

  void note_removed(const TimedMessage& message, LinePlace place) {
    ++found.removed_lines;
    last_removed_ = std::max(last_removed_, std::optional(place));
    const std::string& version = message.header->table_version;
    auto& last = found.last_removed_version;
    if (message.header->type == MessageType::record && !version.empty() &&
        (!last || last->first <= message.time))
      last.emplace(message.time, version);
  }

  void leave() {
    OriginalChunk& original = found.originals.back();
    original.line_count = kept_in_original_.count();
    original.line_numbers = kept_in_original_.text();
    if (!last_removed_ || !start_) return;
    Removal removal = original.removal ? *original.removal : Removal{*start_};
    if (rule_.is_expiry) removal.last_expired = std::max(removal.last_expired, last_removed_);
    original.removal = std::make_shared<Removal>(removal);
  }

  const StoredFile& file_;
  const RemovalRule& rule_;
  MessageDigest digest_;
  std::uint64_t messages_ = 0;
  LineNumberWriter kept_in_file_;

  // These belong to the current original.
  std::unique_ptr<MessageFilter> filter_;
  LineNumberWriter kept_in_original_;
  std::optional<LinePlace> start_;
  std::optional<LinePlace> last_removed_;
};

}  // namespace

void examine(StoredFile& file, const StreamFiles& stream, const RemovalRule& rule, Snapshot& lake,
             std::size_t worker) {
  const Chunk& first = file.front();
  file.examined.reset();
  file.stat = lake.loader.file_of(first, lake.loader.stat(first)).stat;
  ChunkReader reader = lake.loader.reader_for(first, file.stat, worker);
  FileExaminer examiner(file, rule);
  try {
    examiner.read(reader);
  } catch (const Error& error) {
    if (!error.is_about_content()) throw;
    const std::string_view text = error.what();
    const std::string with_line = reader.location() + ", ";
    file.skip_reason =
        text.starts_with(with_line) ? text.substr(with_line.size()) : error.without_place();
    return;
  }
  const SchemaMessage* schema = examiner.found.schema;
  if (schema == nullptr) return;
  if (!stream.is_folder_of(schema->stream->name)) {
    file.skip_reason =
        fmt::format("it holds stream '{}', which belongs in another folder", schema->stream->name);
  } else if (lake.scope.streams.selects(schema->stream->name)) {
    examiner.found.codec = lake.context.workers.readers[worker].codec();
    file.examined = std::move(examiner.found);
  }
}

}  // namespace singerlake
