#include "format/asides.hpp"

namespace linemill {
namespace {

std::size_t total_size(std::span<const Aside> rows) {
  std::size_t size = 0;
  for (const Aside& row : rows) size += row.content.size() + row.ending.size();
  return size;
}

// Lays records out in a batch's spare buffers.
class Builder {
 public:
  Builder(Batch& batch, std::size_t count, std::size_t bytes)
      : text_(batch.spare_text(bytes)), stops_(batch.spare_stops(count)) {
    ending_sizes.reserve(count);
  }

  void add(std::string_view content, std::string_view ending) {
    size_ += content.copy(text_ + size_, content.size());
    size_ += ending.copy(text_ + size_, ending.size());
    stops_[ending_sizes.size()] = size_;
    ending_sizes.push_back(ending.size());
  }

  std::vector<std::uint8_t> ending_sizes;

 private:
  char* text_;
  std::uint32_t* stops_;
  std::uint32_t size_ = 0;
};

}  // namespace

void restore_asides(Batch& batch) {
  std::vector<Aside>& asides = batch.notes.asides;
  if (asides.empty()) return;
  const Lines lines = batch.lines();
  Builder builder(batch, lines.count + asides.size(), lines.text_size + total_size(asides));
  auto aside = asides.begin();
  for (std::size_t i = 0; i <= lines.count; ++i) {
    for (; aside != asides.end() && (i == lines.count || aside->place <= batch.place_of(i));
         ++aside) {
      batch.notes.aside_indexes.push_back(builder.ending_sizes.size());
      builder.add(aside->content, aside->ending);
    }
    if (i < lines.count) builder.add(lines.content(i), lines.ending(i));
  }
  batch.adopt_spare_records(builder.ending_sizes);
  asides.clear();
}

void assign_rows(Batch& batch, std::span<const Aside> rows) {
  batch.recycle(kLargestBatch);
  Builder builder(batch, rows.size(), total_size(rows));
  for (const Aside& row : rows) builder.add(row.content, row.ending);
  batch.adopt_spare_records(builder.ending_sizes);
}

std::optional<Stop> rewrite_rows(std::span<Aside> rows, Batch& scratch,
                                 const std::function<void(Batch&)>& rewrite) {
  assign_rows(scratch, rows);
  rewrite(scratch);
  scratch.settle();
  const Lines lines = scratch.lines();
  for (std::size_t i = 0; i < lines.count; ++i) {
    Aside& row = rows[scratch.place_of(i)];
    row.content = lines.content(i);
    row.ending = lines.ending(i);
  }
  return scratch.stop();
}

}  // namespace linemill
