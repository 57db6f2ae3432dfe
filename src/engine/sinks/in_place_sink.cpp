#include "engine/sinks/in_place_sink.hpp"

#include "base/error.hpp"
#include "engine/sinks/output_file.hpp"
#include "format/record_packer.hpp"
#include "io/encoder.hpp"
#include "io/input.hpp"
#include "io/lookahead.hpp"
#include "io/round_trip.hpp"
#include "os/paths.hpp"

namespace linemill {
namespace {

// A second reading of the input, to hold the output against. Comparing the text itself needs no
// knowledge of what the steps, or other processes, did to it.
class Original {
 public:
  Original(const Input& input, const std::string& encoding, Runtime& runtime)
      : first_(runtime.budget),
        form_(open_input(input, runtime.read_context().counting_in(uncounted_), first_, encoding)),
        mark_(form_.has_mark ? kByteOrderMark : ""),
        text_(std::in_place, std::move(form_.reader), first_, runtime.budget) {}

  const OpenInput& form() const { return form_; }
  bool differs() const { return !text_; }

  // Takes the next of the output. Reading stops at the first difference.
  void compare(os::File::Pieces pieces, bool at_end) {
    for (const std::string_view piece : pieces) {
      if (text_ && !continues_with(piece)) text_.reset();
    }
    if (text_ && at_end && (!mark_.empty() || has_more())) text_.reset();
  }

  // Record files are the same if their schemas and records are, whatever their ids and blocks.
  void compare_records(std::string_view schema, const Lines& lines, bool at_end) {
    if (!std::exchange(schema_compared_, !schema.empty())) compare({schema}, false);
    for (std::size_t i = 0; text_ && i < lines.count; ++i) compare({lines.content(i)}, false);
    compare({}, at_end);
  }

 private:
  bool continues_with(std::string_view piece) {
    for (; !piece.empty() && !mark_.empty(); piece.remove_prefix(1), mark_.remove_prefix(1)) {
      if (piece.front() != mark_.front()) return false;
    }
    while (!piece.empty()) {
      if (!has_more()) return false;
      const std::string_view next = text_->bytes().substr(0, std::min(piece.size(), run_left_));
      if (!piece.starts_with(next)) return false;
      piece.remove_prefix(next.size());
      text_->consume(next.size());
      run_left_ -= next.size();
    }
    return true;
  }

  bool has_more() {
    if (run_left_ == 0) skip_header();
    return run_left_ > 0 && !peek(1).empty();
  }

  // To the schema or the next payload. Damage is for the job's own reading to report.
  void skip_header() {
    const bool at_top = text_->consumed() == 0;
    const std::string_view bytes =
        peek(at_top ? records::kFileHeaderSize : records::kBlockHeaderSize);
    run_left_ =
        at_top ? records::parse_file_header(bytes).value_or(records::FileHeader{}).schema_size
               : records::parse_block_header(bytes).value_or(records::BlockHeader{}).payload_size;
    text_->consume(bytes.size());
  }

  std::string_view peek(std::size_t size) {
    while (text_->bytes().size() < size && !text_->ended()) text_->read_more();
    return text_->bytes().substr(0, size);
  }

  std::atomic<std::uint64_t> uncounted_ = 0;
  Chunk first_;
  OpenInput form_;
  std::string_view mark_;
  std::optional<Lookahead> text_;
  // Before the next header, of which text has none.
  std::size_t run_left_ = form_.is_records ? 0 : SIZE_MAX;
  bool schema_compared_ = false;
};

bool is_unmodified(const os::Status& before, const os::Status& now) {
  return os::same_file(before, now) && before.st_size == now.st_size &&
         before.st_mtim.tv_sec == now.st_mtim.tv_sec &&
         before.st_mtim.tv_nsec == now.st_mtim.tv_nsec;
}

class InPlaceSink final : public Sink {
 public:
  InPlaceSink(const Job& job, Runtime& runtime, const Staging* staging)
      : runtime_(runtime),
        staging_(staging),
        input_(Input::of_path(job.inputs.front())),
        force_(job.force),
        original_(input_, job.encoding, runtime),
        packing_(Packing::of(original_.form().compression, job.level, runtime.limits.memory)),
        adding_(runtime.gate),
        bytes_(runtime.budget) {
    const OpenInput& form = original_.form();
    if (!form.encoding.empty()) {
      encoder_.emplace(form.encoding, form.has_encoded_mark, input_.name,
                       ending_byte(job.text.eol));
      if (!form.has_encoded_mark) new_text_.emplace(form.encoding, Converter::Direction::from_utf8);
    }
  }

  std::unique_ptr<Drain> drain() override { return std::make_unique<InPlaceDrain>(*this); }

  void seal() override {
    if (!original_.differs()) {
      if (file_ && staging_ != nullptr) os::remove(staging_->file_for(atomic().path()).path);
      return;
    }
    if (new_text_) require_old_bytes_to_survive();
    AtomicFile& file = atomic();
    file.complete();
    const os::Status made = file.file().status();
    if (!force_ && (made.st_uid != input_.status.st_uid || made.st_gid != input_.status.st_gid)) {
      fail("{}: you cannot keep its owner and group; use --force to make it yours", input_.name);
    }
  }

  void publish() override {
    if (!original_.differs()) return;
    const auto now = os::status_of(input_.path);
    if (!now || !is_unmodified(input_.status, *now)) {
      fail("{}: another program changed it during the edit, so it was left alone", input_.name);
    }
    atomic().take_name();
  }

 private:
  class InPlaceDrain final : public Drain {
   public:
    explicit InPlaceDrain(InPlaceSink& sink)
        : sink_(sink),
          compressor_(Compressor::make(sink.packing_, sink.runtime_.budget)),
          work_(sink.runtime_.budget),
          encoded_(sink.runtime_.budget) {}

    void write(Batch& batch) override {
      const bool at_end = batch.ends_job();
      auto turn = sink_.adding_.enter(batch.ticket);
      if (at_end && !batch.ends_well()) return;
      const auto [ending, top, rest] = sink_.bytes_.of(batch, encoded_);
      const os::File::Pieces text{ending, top, rest};
      if (sink_.original_.form().is_records) {
        sink_.original_.compare_records(sink_.bytes_.schema(), batch.lines(), at_end);
      } else {
        sink_.original_.compare(text, at_end);
      }
      if (at_end && !sink_.original_.differs()) return;

      FileWriter& writer = sink_.writer();
      const auto then = at_end ? FileWriter::Then::end : FileWriter::Then::more;
      if (sink_.encoder_) {
        writer.add({sink_.encoder_->encode(text, at_end, encoded_)}, then, work_);
        sink_.require_new_text_to_survive(text, at_end);
      } else {
        writer.add(text, then, work_);
      }
      turn.reset();
      writer.complete(work_, compressor_.get(), batch.ticket);
      RecordPacker::release_if_large(encoded_);
    }

   private:
    InPlaceSink& sink_;
    std::unique_ptr<Compressor> compressor_;
    FileWriter::Work work_;
    Buffer<char> encoded_;  // or packed, for a record file
  };

  void require_new_text_to_survive(os::File::Pieces pieces, bool at_end) {
    if (!new_text_) return;
    const auto survives = [&](std::string_view piece) { return new_text_->survives(piece, false); };
    if (std::all_of(pieces.begin(), pieces.end(), survives) && new_text_->survives({}, at_end))
      return;
    fail("{}: the new text has a character that {} would turn into another", input_.name,
         original_.form().encoding);
  }

  // Lines that no step touched must keep their bytes.
  void require_old_bytes_to_survive() {
    const std::string& encoding = original_.form().encoding;
    RoundTrip trip(encoding, Converter::Direction::to_utf8);
    std::atomic<std::uint64_t> uncounted = 0;
    Chunk chunk(runtime_.budget);
    const OpenInput stored =
        open_input(input_, runtime_.read_context().counting_in(uncounted), chunk);
    for (; trip.survives(chunk.view(), chunk.last); stored.reader->read(chunk)) {
      if (chunk.last || !chunk.damage.empty()) return;
      runtime_.throw_if_failed();
    }
    fail(
        "{}: some of its bytes would change when written back as {}; use --bytes without "
        "--encoding, or -o",
        input_.name, encoding);
  }

  // Made at first use, so that a small file which stays the same costs no new one.
  FileWriter& writer() {
    if (!file_) {
      file_.emplace(input_.path, true, packing_, runtime_, staging_);
      if (file_->destination.atomic() == nullptr) fail("{}: is no regular file", input_.name);
    }
    return file_->writer;
  }

  AtomicFile& atomic() { return *file_->destination.atomic(); }

  Runtime& runtime_;
  const Staging* const staging_;
  const Input input_;
  const bool force_;
  Original original_;
  const Packing packing_;

  Turnstile adding_;
  OutputBytes bytes_;
  std::optional<Encoder> encoder_;
  std::optional<RoundTrip> new_text_;  // for a named encoding
  std::optional<OutputFile> file_;
};

}  // namespace

std::unique_ptr<Sink> make_in_place_sink(const Job& job, Runtime& runtime, const Staging* staging) {
  return std::make_unique<InPlaceSink>(job, runtime, staging);
}

}  // namespace linemill
