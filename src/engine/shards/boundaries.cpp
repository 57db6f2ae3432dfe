#include "engine/shards/boundaries.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "format/csv_scanner.hpp"
#include "io/records/framing.hpp"
#include "simd/scan.hpp"
#include "table/record_framer.hpp"

namespace linemill {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::size_t kWindow = 64 * kKiB;

// What the start of an input says about the rest.
struct Top {
  bool is_decoded = false;
  bool is_records = false;
  std::uint64_t size = 0;  // with the lines that --skip leaves out
  std::shared_ptr<const Layout> layout;
  char eol = '\n';
};

class Surveyor {
 public:
  Surveyor(const Job& job, const std::vector<Input>& inputs, std::size_t index, Runtime& runtime)
      : job_(job),
        runtime_(runtime),
        file_(os::File::open(inputs[index].path, O_RDONLY)),
        size_(*inputs[index].size()),
        window_(runtime.budget) {
    RecordFramer framer(job, runtime.limits.oversize(), runtime.gate, runtime.budget);
    top_ = read_top(inputs[index], framer);
    if (top_.is_decoded || top_.is_records || top_.layout->format != Format::csv) return;
    // The separator, and so where a quote opens a field, is that of the first input with rows.
    RecordFramer in_order(job, runtime.limits.oversize(), runtime.gate, runtime.budget);
    for (std::size_t i = 0; i < index; ++i) {
      const Top earlier = read_top(inputs[i], in_order, true);
      if (!earlier.layout) continue;
      top_.layout = earlier.layout;
      break;
    }
  }

  // The offset of the first record from `offset` on: 0 to take the top along, or the input's size.
  std::uint64_t record_from(std::uint64_t offset) {
    if (top_.is_decoded) return offset <= size_ / 2 ? 0 : size_;
    if (top_.is_records) return block_from(offset);
    if (offset <= top_.size) return 0;
    if (top_.layout->format != Format::csv) {
      return search_from(offset - 1,
                         [&](std::string_view bytes) { return bytes.find(top_.eol) + 1; });
    }
    CsvScanner scanner = scanner_at(offset - 1);
    return search_from(offset - 1,
                       [&](std::string_view bytes) { return scanner.through_next_record(bytes); });
  }

  std::optional<std::uint64_t> lines_above(std::uint64_t offset) {
    if (top_.is_records) {
      const auto block = records::parse_block_header(read(offset, size_));
      return block ? std::optional(block->first_record) : std::nullopt;
    }
    if (offset > kGiB) return std::nullopt;
    std::uint64_t lines = 0;
    for (std::uint64_t at = 0; at < offset; at += kWindow) {
      lines += simd::count(read(at, offset), top_.eol);
    }
    return lines;
  }

 private:
  // The layout is null only if the input has no rows and `has_successor`.
  Top read_top(const Input& input, RecordFramer& framer, bool has_successor = false) {
    std::atomic<std::uint64_t> uncounted = 0;
    ReadContext context = runtime_.read_context().counting_in(uncounted);
    context.block_size = kWindow;
    Chunk chunk(runtime_.budget);
    const OpenInput open = open_input(input, context, chunk, job_.encoding);
    Top top;
    top.is_decoded = open.compression != Compression::none || !open.encoding.empty();
    top.is_records = open.is_records;
    if (top.is_records || (top.is_decoded && !has_successor)) return top;

    Batch batch(runtime_.budget, job_.text.eol);
    batch.input_name = input.name;
    RecordFramer::Arrival arrival;
    arrival.is_last_input = !has_successor;
    for (batch.starts_input = true;; batch.starts_input = false) {
      runtime_.throw_if_failed();
      if ((framer.read_top(chunk, arrival, batch) && !framer.is_skipping()) || chunk.last) break;
      open.reader->read(chunk);
    }
    framer.label(batch);
    top.size = chunk.end_offset - chunk.bytes.size();
    top.layout = batch.layout;
    top.eol = batch.eol();
    return top;
  }

  // At most a window, which is padded and lasts until the next call.
  std::string_view read(std::uint64_t from, std::uint64_t to) {
    runtime_.throw_if_failed();
    const std::size_t size = std::min<std::uint64_t>(to - from, kWindow);
    if (file_.read_at({window_.reserve(size), size}, from) < size) {
      fail("{}: the file shrank while it was read", file_.name());
    }
    return {window_.data(), size};
  }

  // No record that the job accepts is this long. One that is fails the shard in which it begins,
  // so the others may assume that there is none.
  std::uint64_t too_long() const { return job_.max_line + 3; }

  // `through_end(bytes)` gives the offset past the first record that ends in them, or 0.
  template <class Find>
  std::uint64_t search_from(std::uint64_t from, Find through_end) {
    std::uint64_t at = from;
    for (; at < size_ && at - from < too_long(); at += kWindow) {
      if (const std::size_t end = through_end(read(at, size_))) return at + end;
    }
    return std::min(at, size_);
  }

  // Goes back to where the quote state is certain, and scans on from there.
  CsvScanner scanner_at(std::uint64_t offset) {
    CsvScanner scanner(top_.layout->separator, top_.eol, job_.comment);
    std::uint64_t start = offset;
    std::uint64_t quoteless_end = offset;  // there is no quote from `start` to here
    while (start > top_.size && quoteless_end - start < too_long()) {
      start -= std::min<std::uint64_t>(start - top_.size, kWindow);
      const std::string_view bytes = read(start, quoteless_end);
      const std::size_t certain =
          job_.comment.empty() ? scanner.last_certain_point(bytes, bytes.size()) : 0;
      if (certain != 0) {
        scanner.assume_unquoted();
        return scan(scanner, start + certain, offset);
      }
      if (const std::size_t quote = bytes.find('"'); quote != kNone) quoteless_end = start + quote;
    }
    // Only the last bytes of a stretch without quotes matter, unless they may be in a comment.
    if (job_.comment.empty() && quoteless_end > start) start = quoteless_end - 1;
    if (start > top_.size) scanner.assume_unquoted();
    return scan(scanner, start, offset);
  }

  CsvScanner scan(CsvScanner scanner, std::uint64_t from, std::uint64_t to) {
    for (std::uint64_t at = from; at < to; at += kWindow) {
      const std::string_view bytes = read(at, to);
      scanner.through_last_record(bytes, find_last(bytes, '"'));
    }
    return scanner;
  }

  // A header holds its own offset, so one that is copied into a record is not mistaken for it.
  std::uint64_t block_from(std::uint64_t offset) {
    const auto file = records::parse_file_header(read(0, size_));
    if (!file || offset <= records::first_block(*file).offset) return 0;
    for (std::uint64_t at = offset; at < size_; at += kWindow - records::kBlockHeaderSize) {
      const std::string_view bytes = read(at, size_);
      for (std::size_t i = 0; (i = bytes.find(records::kBlockMagic, i)) != kNone; ++i) {
        const auto block = records::parse_block_header(bytes.substr(i));
        if (block && block->identity == file->identity && block->offset == at + i) return at + i;
      }
    }
    return size_;
  }

  const Job& job_;
  Runtime& runtime_;
  const os::File file_;
  const std::uint64_t size_;
  Buffer<char> window_;
  Top top_;
};

}  // namespace

Place find_boundary(const Job& job, const std::vector<Input>& inputs, unsigned done, unsigned count,
                    Runtime& runtime) {
  if (done == count) return {inputs.size(), 0};
  std::uint64_t total = 0;
  for (const Input& input : inputs) total += *input.size();
  Place place{0, total / count * done + total % count * done / count};
  while (place.offset > 0 && place.offset >= *inputs[place.input].size()) {
    place.offset -= *inputs[place.input++].size();
  }
  if (place.offset == 0) return place;
  place.offset = Surveyor(job, inputs, place.input, runtime).record_from(place.offset);
  return place.offset < *inputs[place.input].size() ? place : Place{place.input + 1, 0};
}

std::optional<std::uint64_t> count_lines_above(const Job& job, const std::vector<Input>& inputs,
                                               Place boundary) {
  Runtime runtime(job.text, Limits::of(job));
  return Surveyor(job, inputs, boundary.input, runtime).lines_above(boundary.offset);
}

}  // namespace linemill
