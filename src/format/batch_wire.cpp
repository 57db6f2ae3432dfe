#include "format/batch_wire.hpp"

#include <algorithm>
#include <cstring>

#include "base/failure.hpp"
#include "simd/scan.hpp"

namespace linemill {

LINEMILL_RECORD(Aside, kind, place, content, ending);
LINEMILL_RECORD(OtherHeader, lines_above, cells);
LINEMILL_RECORD(Layout, format, separator, mark, top, columns, schema, wants_header, has_no_rows,
                is_total, input_name, other_headers);
LINEMILL_RECORD(Reject, place, reason, counted_row);
LINEMILL_RECORD(Sighting, key, seen);
LINEMILL_RECORD(BadRecord, file, line, counts_from_share, reason, record);
LINEMILL_RECORD(Notes, asides, rejects, sightings, bad_records, aside_indexes);

namespace {

struct StopHead {
  std::uint32_t place = 0;
  std::string reason;
  std::optional<Failure> failure;
  bool is_bad_record = false;
};
LINEMILL_RECORD(StopHead, place, reason, failure, is_bad_record);

// The bulk is the text and then, each only if it is needed and with one entry for each record:
// where they stop, the sizes of their endings, and their places.
struct Head {
  std::uint32_t count = 0;  // of records, if there are bounds or places
  bool has_bounds = false;
  bool has_places = false;
  std::optional<std::uint32_t> original_size;
  std::optional<StopHead> stop;
  bool summary = false;
  bool starts_input = false;
  bool last = false;
  bool stalled = false;
  bool collects_rejects = false;
  std::uint8_t eol = 0;
  std::string_view layout;  // encoded; empty if there is none
  Notes notes;
};
LINEMILL_RECORD(Head, count, has_bounds, has_places, original_size, stop, summary, starts_input,
                last, stalled, collects_rejects, eol, layout, notes);

struct StoredHead {
  std::optional<std::uint32_t> bounds;  // the number of records, if the bulk has their bounds
  std::uint8_t eol = 0;
  std::vector<Aside> asides;
  std::vector<Sighting> sightings;
  std::vector<BadRecord> bad_records;
};
LINEMILL_RECORD(StoredHead, bounds, eol, asides, sightings, bad_records);

// For stored records that endings do not tell apart.
class KnownBounds final : public Framing {
 public:
  explicit KnownBounds(const Lines& lines)
      : text_(lines.text), stops_(lines.stops, lines.stops + lines.count) {}

  std::size_t first_record_size(std::string_view text) const override {
    const std::size_t start = text.data() - text_;
    return *std::upper_bound(stops_.begin(), stops_.end(), start) - start;
  }

 private:
  const char* text_;
  std::vector<std::uint32_t> stops_;
};

template <class T>
T decode_or_refuse(std::string_view bytes) {
  try {
    return decode<T>(bytes);
  } catch (const Error&) {
    throw BatchWire::Malformed{};
  }
}

template <class T>
std::string_view bytes_of(const T* array, std::size_t count) {
  return {reinterpret_cast<const char*>(array), count * sizeof(T)};
}

std::uint32_t number_at(std::string_view array, std::size_t index) {
  std::uint32_t number = 0;
  std::memcpy(&number, array.data() + index * sizeof number, sizeof number);
  return number;
}

void require(bool holds) {
  if (!holds) throw BatchWire::Malformed{};
}

// Steps check only a record's content for UTF-8, and count on its ending being ASCII.
void check_ending(std::string_view ending) {
  require(ending.size() <= 2);
  for (const char byte : ending) require(static_cast<unsigned char>(byte) < 0x80);
}

void check_rows(const std::vector<Aside>& rows) {
  for (const Aside& row : rows) {
    require(row.kind <= Aside::Kind::header);
    check_ending(row.ending);
  }
}

void check_layout(const Layout& layout) {
  check_rows(layout.top);
  require(layout.format <= Format::records);
  require(layout.format == Format::plain || layout.separator.size() <= 1);
  require(layout.format != Format::tsv || layout.separator == "\t");
}

std::size_t count_records(std::string_view text, char eol) {
  return simd::count(text, eol) + (!text.empty() && text.back() != eol ? 1 : 0);
}

// Whether looking for endings in the joined text would find just these records. A step may have put
// an ending inside a record, left a CR before one, changed them all, or emptied an open last line.
bool endings_tell_bounds(const Lines& lines, char eol, bool are_plain_lines) {
  const std::string_view text(lines.text, lines.text_size);
  const bool open = lines.count > 0 && lines.ending_sizes[lines.count - 1] == 0;
  const std::size_t closed = lines.count - (open ? 1 : 0);
  if (open && lines.whole(closed).empty()) return false;
  if (are_plain_lines) return true;
  if (simd::count(text, eol) != closed) return false;
  if (eol == '\n' && text.find('\r') == std::string_view::npos) return true;
  for (std::size_t i = 0; i < closed; ++i) {
    const std::string_view record = lines.whole(i);
    const bool crlf = eol == '\n' && record.ends_with("\r\n");
    if (!record.ends_with(eol) || lines.ending_sizes[i] != (crlf ? 2 : 1)) return false;
  }
  return true;
}

}  // namespace

// A packed batch that has been taken apart and checked.
struct BatchWire::Parts {
  Parts(std::string_view head_bytes, std::string_view bulk, Batch& batch)
      : head(decode_or_refuse<Head>(head_bytes)), text(bulk) {
    if (!head.layout.empty()) layout = decode_layout(batch, head.layout);
    take_apart();
  }

  Parts(Head decoded, std::shared_ptr<const Layout> known, std::string_view bulk)
      : head(std::move(decoded)), layout(std::move(known)), text(bulk) {
    take_apart();
  }

  void take_apart() {
    if (head.has_places) places = take_array(sizeof(std::uint32_t));
    if (head.has_bounds) ending_sizes = take_array(1);
    if (head.has_bounds) stops = take_array(sizeof(std::uint32_t));
    require(text.size() <= kLargestBatch && head.eol < 0x80);
    if (head.has_bounds) check_bounds();
    if (head.has_places) check_places();
    check_rows(head.notes.asides);
    require(layout || (text.empty() && head.count == 0 && head.notes.asides.empty()));
  }

  std::string_view take_array(std::size_t width) {
    require(head.count * width <= text.size());
    const std::string_view array = text.substr(text.size() - head.count * width);
    text.remove_suffix(array.size());
    return array;
  }

  void check_bounds() const {
    std::uint64_t start = 0;
    for (std::size_t i = 0; i < head.count; ++i) {
      const auto ending = static_cast<std::uint8_t>(ending_sizes[i]);
      const std::uint64_t stop = number_at(stops, i);
      require(ending > 0 || i + 1 == head.count);
      require(start + ending <= stop && stop <= text.size());
      check_ending(text.substr(stop - ending, ending));
      start = stop;
    }
    require(start == text.size());
  }

  void check_places() const {
    require(head.has_bounds || head.count == count_records(text, head.eol));
    unsigned descents = 0;
    for (std::size_t i = 1; i < head.count; ++i) {
      descents |= number_at(places, i - 1) >= number_at(places, i) ? 1U : 0U;
    }
    require(descents == 0);
  }

  Head head;
  std::shared_ptr<const Layout> layout;
  std::string_view text;
  std::string_view stops;
  std::string_view ending_sizes;
  std::string_view places;
};

// Stages tell layouts apart by their address, so the same bytes must give the same object.
std::shared_ptr<const Layout> BatchWire::decode_layout(Batch& batch, std::string_view bytes) {
  for (const auto& [layout, encoded] : batch.wire_layouts_) {
    if (encoded == bytes) return layout;
  }
  auto layout = unpack_layout(bytes);
  remember(batch, layout, std::string(bytes));
  return layout;
}

std::string_view BatchWire::encode_layout(Batch& batch) {
  for (const auto& [layout, encoded] : batch.wire_layouts_) {
    if (layout == batch.layout) return encoded;
  }
  return remember(batch, batch.layout, pack_layout(*batch.layout));
}

std::string_view BatchWire::remember(Batch& batch, std::shared_ptr<const Layout> layout,
                                     std::string encoded) {
  constexpr std::size_t kMostLayouts = 16;
  if (batch.wire_layouts_.size() == kMostLayouts) batch.wire_layouts_.clear();
  return batch.wire_layouts_.emplace_back(std::move(layout), std::move(encoded)).second;
}

std::string BatchWire::pack_layout(const Layout& layout) {
  return encode(layout);
}

std::shared_ptr<const Layout> BatchWire::unpack_layout(std::string_view bytes) {
  auto layout = std::make_shared<const Layout>(decode_or_refuse<Layout>(bytes));
  check_layout(*layout);
  return layout;
}

bool BatchWire::needs_bounds(Batch& batch) {
  return batch.starts_ != nullptr &&
         !endings_tell_bounds(batch.lines(), batch.eol_, batch.known_plain_lines_);
}

std::array<std::string_view, 3> BatchWire::pack_records(Batch& batch, std::string& head_bytes) {
  std::array<std::string_view, 3> bulk{batch.text()};
  StoredHead head{std::nullopt, static_cast<std::uint8_t>(batch.eol_), batch.notes.asides,
                  batch.notes.sightings, batch.notes.bad_records};
  if (needs_bounds(batch)) {
    head.bounds = batch.size();
    bulk[1] = bytes_of(batch.stops_, batch.size());
    bulk[2] = bytes_of(batch.ending_sizes_.data(), batch.size());
  }
  if (batch.filtered_) {
    const std::span places(batch.places_.data(), batch.size());
    for (Aside& row : head.asides) {
      row.place = std::lower_bound(places.begin(), places.end(), row.place) - places.begin();
    }
  }
  encode(head, head_bytes);
  return bulk;
}

void BatchWire::unpack_records(Batch& batch, std::shared_ptr<const Layout> layout,
                               std::string_view head_bytes, std::string_view bulk) {
  auto stored = decode_or_refuse<StoredHead>(head_bytes);
  Head head;
  head.has_bounds = stored.bounds.has_value();
  head.count = stored.bounds.value_or(0);
  head.eol = stored.eol;
  head.notes.asides = std::move(stored.asides);
  head.notes.sightings = std::move(stored.sightings);
  head.notes.bad_records = std::move(stored.bad_records);
  Parts parts(std::move(head), std::move(layout), bulk);
  batch.assign(parts.text);
  batch.original_eol_ = parts.head.eol;
  adopt(batch, parts);
  if (!parts.head.has_bounds) return;
  batch.original_size_ = batch.count_;
  batch.framing = std::make_shared<KnownBounds>(batch.lines());
}

BatchWire::Bulk BatchWire::pack(Batch& batch, std::string& head_bytes) {
  Bulk bulk{batch.text()};
  Head head;
  head.has_bounds = needs_bounds(batch);
  head.has_places = batch.filtered_;
  if (head.has_bounds || head.has_places) head.count = batch.size();
  if (head.has_bounds) {
    bulk[1] = bytes_of(batch.stops_, head.count);
    bulk[2] = bytes_of(batch.ending_sizes_.data(), head.count);
  }
  if (head.has_places) bulk[3] = bytes_of(batch.places_.data(), head.count);

  head.original_size = batch.original_size_;
  if (const auto& stop = batch.stop_) {
    head.stop = {stop->place, stop->reason, std::nullopt, stop->is_bad_record};
    if (stop->error) head.stop->failure = Failure::of(stop->error);
  }
  head.summary = batch.summary_;
  head.starts_input = batch.starts_input;
  head.last = batch.last;
  head.stalled = batch.stalled;
  head.collects_rejects = batch.collects_rejects;
  head.eol = batch.eol_;
  if (batch.layout) head.layout = encode_layout(batch);
  head.notes = batch.notes;
  encode(head, head_bytes);
  return bulk;
}

void BatchWire::unpack(Batch& batch, std::string_view head, std::string_view bulk) {
  Parts parts(head, bulk, batch);
  batch.assign(parts.text);
  batch.original_eol_ = parts.head.eol;
  batch.collects_rejects = parts.head.collects_rejects;
  batch.summary_ = parts.head.summary;
  batch.starts_input = parts.head.starts_input;
  batch.last = parts.head.last;
  batch.stalled = parts.head.stalled;
  adopt(batch, parts);
}

void BatchWire::unpack_result(Batch& batch, std::string_view head, std::string_view bulk) {
  Parts parts(head, bulk, batch);
  // The other side has had to count the records, which saves this side a pass over them.
  if (batch.starts_ == nullptr && !batch.replaced_ && !batch.original_size_) {
    require(parts.head.original_size <= batch.original_.size());
    batch.original_size_ = parts.head.original_size;
  }
  const bool counted = parts.head.has_bounds || parts.head.has_places;
  std::swap(batch.own_text_, batch.spare_text_);
  batch.text_ = parts.text;
  batch.count_ = counted ? parts.head.count : count_records(parts.text, parts.head.eol);
  batch.starts_ = batch.stops_ = nullptr;
  batch.replaced_ = batch.joined_ = true;
  batch.filtered_ = batch.known_ascii_ = batch.known_plain_lines_ = false;
  adopt(batch, parts);
}

// Gives a batch that has the text, and no more, the rest.
void BatchWire::adopt(Batch& batch, Parts& parts) {
  Head& head = parts.head;
  const auto copy = [](std::string_view array, void* to) {
    records::copy_bytes(to, array.data(), array.size());
  };
  if (head.has_bounds) {
    std::uint32_t* const bounds = batch.bounds_.reserve(head.count + std::size_t{1});
    bounds[0] = 0;
    copy(parts.stops, bounds + 1);
    copy(parts.ending_sizes, batch.ending_sizes_.reserve(head.count));
    batch.set_joined_stops(bounds);
  }
  if (head.has_places) copy(parts.places, batch.places_.reserve(head.count));
  if (head.has_bounds || head.has_places) batch.count_ = head.count;
  batch.filtered_ = head.has_places;

  batch.eol_ = head.eol;
  batch.layout = std::move(parts.layout);
  batch.notes = std::move(head.notes);
  if (!head.stop) return;
  const auto& failure = head.stop->failure;
  batch.stop_at({head.stop->place, std::move(head.stop->reason),
                 failure ? std::make_exception_ptr(failure->untrusted_error()) : nullptr,
                 head.stop->is_bad_record});
}

}  // namespace linemill
