#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "simd/fields.hpp"
#include "table/delimited.hpp"

namespace linemill {
namespace {

using Kind = simd::Splitting::Kind;

class DelimitedReader final : public RowReader {
 public:
  DelimitedReader(const Layout& layout, Selection selection, Budget& budget)
      : RowReader(budget),
        selection_(std::move(selection)),
        separator_(layout.separator),
        kind_(layout.format == Format::csv ? Kind::csv
              : separator_.empty()         ? Kind::blanks
                                           : Kind::separator),
        most_fields_(layout.format != Format::plain && !layout.columns.empty()
                         ? layout.columns.size()
                         : kAll),
        edges_(budget) {
    if (!selection_.is_fixed) return;
    fixed_ = selection_.indexes_for(0);
    if (most_fields_ == kAll) enough_ = *std::max_element(fixed_.begin(), fixed_.end()) + 1;
  }

 private:
  static constexpr std::size_t kAll = simd::kAnyWidth;
  static constexpr std::size_t kFewFields = 8;

  std::size_t read(std::size_t first, std::size_t most) override {
    if (!fixed_.empty() && fixed_.size() <= kFewFields && separator_.size() <= 1) {
      if (const std::size_t count = take_shortcut(first, most)) return count;
      // The fewer rows suit the shortcut, the less often it is tried.
      most = std::min(most, detour_ = std::min(2 * detour_, kMostRows));
    }
    const std::size_t count = split(first, most);
    switch (kind_) {
      case Kind::blanks:
        return pick<Kind::blanks>(first, count);
      case Kind::separator:
        return pick<Kind::separator>(first, count);
      case Kind::csv:
        break;
    }
    return pick<Kind::csv>(first, count);
  }

  simd::Splitting splitting() const {
    // CSV of one column is split at a byte that cannot stand outside its quotes.
    return {kind_, separator_.empty() ? batch_->eol() : separator_[0], enough_};
  }

  std::size_t take_shortcut(std::size_t first, std::size_t most) {
    const std::size_t count =
        simd::pick_fields(lines_, first, most, splitting(), fixed_, most_fields_, pieces_);
    const std::size_t width = fixed_.size();
    const char* const text = lines_.text;
    const bool is_csv = kind_ == Kind::csv;
    Cell* out = cells_.reserve(count * width);
    for (const simd::Piece piece : std::span(pieces_, count * width)) {
      const std::string_view written(text + piece.offset, piece.size);
      *out++ = is_csv ? csv_cell(written) : Cell::of(written);
    }
    for (std::uint32_t row = 1; row <= count; ++row) bounds_[row] = row * width;
    std::fill_n(rejected_, count, 0);
    if (count > detour_ / 4) detour_ = 1;
    return count;
  }

  static Cell csv_cell(std::string_view written) {
    // The padding lets the first byte of an empty cell be read, and so saves a branch.
    const int quoted = int{*written.data() == '"'} & int{written.size() > 1};
    return Cell::of(written, quoted != 0 ? Cell::csv_quoted : Cell::text);
  }

  // Finds the edges of as many rows as fit in the cache, and returns how many that is.
  std::size_t split(std::size_t first, std::size_t count) {
    constexpr std::size_t kUsualBytes = 16 * kKiB;
    if (!fixed_.empty()) count = std::min(count, kUsualCells / fixed_.size() + 1);
    const auto span = [&] { return lines_.stops[first + count - 1] - lines_.starts[first]; };
    while (count > 1 && span() > kUsualBytes) count /= 2;
    edges_.reserve((span() > kUsualBytes ? most_edges(lines_.content(first)) : span()) + 2 * count);

    if (separator_.size() > 1) {
      split_at_string(first, count);
    } else {
      simd::split_rows(lines_, first, count, splitting(),
                       {edges_.data(), edge_bounds_ + 1, rejected_});
    }
    return count;
  }

  std::size_t most_edges(std::string_view row) const {
    if (kind_ == Kind::blanks) return 2 * (simd::count(row, ' ') + simd::count(row, '\t'));
    return simd::count(row, splitting().separator);
  }

  void split_at_string(std::size_t first, std::size_t count) {
    const std::size_t size = separator_.size();
    std::uint32_t* out = edges_.data();
    for (std::size_t row = 0; row < count; ++row) {
      const std::string_view content = lines_.content(first + row);
      const std::uint32_t start = *out++ = lines_.starts[first + row];
      for (std::size_t at = 0, found = 0; found < enough_; ++found) {
        at = content.find(separator_, at);
        if (at == std::string_view::npos) break;
        *out++ = start + (at += size);
      }
      *out++ = start + content.size() + size;
      edge_bounds_[row + 1] = out - edges_.data();
      rejected_[row] = 0;
    }
  }

  template <Kind kKind>
  static Cell cell_at(const char* text, const std::uint32_t* edges, std::size_t index,
                      std::uint32_t gap) {
    if (kKind == Kind::blanks) {
      return Cell::of({text + edges[2 * index], edges[2 * index + 1] - edges[2 * index]});
    }
    const std::string_view written(text + edges[index], edges[index + 1] - edges[index] - gap);
    return kKind == Kind::csv ? csv_cell(written) : Cell::of(written);
  }

  template <Kind kKind>
  std::size_t pick(std::size_t first, std::size_t count) {
    const char* const text = lines_.text;
    const auto gap = static_cast<std::uint32_t>(std::max<std::size_t>(separator_.size(), 1));
    std::size_t size = 0;
    for (std::size_t row = 0; row < count; ++row) {
      const std::uint32_t* const edges = edges_.data() + edge_bounds_[row];
      const std::size_t edge_count = edge_bounds_[row + 1] - edge_bounds_[row];
      const std::size_t width = kKind == Kind::blanks ? edge_count / 2 : edge_count - 1;
      if (rejected_[row] != 0 || width > most_fields_) [[unlikely]] {
        check<kKind>(first, row, edges, width);
      }
      const std::span<const std::uint32_t> indexes =
          selection_.is_fixed ? fixed_ : indexes_for(width);
      Cell* out = cells_.reserve(size + indexes.size(), size) + size;
      for (const std::uint32_t index : indexes) {
        *out++ = index < width ? cell_at<kKind>(text, edges, index, gap)
                               : Cell::absent(Cell::lacking,
                                              index == Selection::kNowhere ? 0 : index + 1 - width);
      }
      bounds_[row + 1] = size += indexes.size();
    }
    return count;
  }

  template <Kind kKind>
  void check(std::size_t first, std::size_t row, const std::uint32_t* edges, std::size_t width) {
    if (rejected_[row] != 0) return batch_->reject(first + row, kMalformedQuotes);
    for (std::size_t index = most_fields_; index < width; ++index) {
      const Cell cell = cell_at<kKind>(lines_.text, edges, index, 1);
      if (cell.size == (cell.kind == Cell::csv_quoted ? 2 : 0)) continue;
      rejected_[row] = 1;
      return batch_->reject(
          first + row,
          fmt::format("the row has {} fields, and the header only {}", width, most_fields_));
    }
  }

  const std::vector<std::uint32_t>& indexes_for(std::size_t width) {
    Resolved& slot = resolved_[width % std::size(resolved_)];
    if (slot.width != width) slot = {width, selection_.indexes_for(width)};
    return slot.indexes;
  }

  struct Resolved {
    std::size_t width = kAll;
    std::vector<std::uint32_t> indexes;
  };

  Selection selection_;
  std::string separator_;
  Kind kind_;
  std::size_t most_fields_;
  std::size_t enough_ = kAll;
  std::vector<std::uint32_t> fixed_;
  simd::Piece pieces_[kMostRows * kFewFields];
  std::size_t detour_ = 1;  // how many rows go the long way when one has to
  Resolved resolved_[64];
  Buffer<std::uint32_t> edges_;
  std::uint32_t edge_bounds_[kMostRows + 1] = {};
};

}  // namespace

std::unique_ptr<RowReader> make_delimited_reader(const Layout& layout, const Selection& selection,
                                                 Budget& budget) {
  return std::make_unique<DelimitedReader>(layout, selection, budget);
}

}  // namespace linemill
