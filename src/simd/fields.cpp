#include "simd/fields.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/fields.cpp"
#include <hwy/foreach_target.h>

#include "simd/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace linemill::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE std::uint64_t valid_bits(std::size_t left) {
  return left >= kStride ? ~std::uint64_t{0} : low_bits(left);
}

HWY_INLINE std::uint64_t bits_blank(const char* from) {
  return bits_where(from, [](auto bytes) HWY_ATTR {
    return hn::Or(hn::Eq(bytes, splat(' ')), hn::Eq(bytes, splat('\t')));
  });
}

// Bit i is the parity of bits 0 to i.
HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
  HWY_UNROLL(6)
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// The bytes within quoted fields, and those that follow a closing quote without ending the field or
// doubling the quote.
struct Quoting {
  std::uint64_t inside;
  std::uint64_t after_close;
};

// Parity alone would be wrong, since a quote in an unquoted field is text. Such a quote shows as
// one that opens where no field starts; the first is taken out and the parity mended, until none is
// left.
HWY_INLINE Quoting follow_quotes(std::uint64_t quotes, std::uint64_t field_ends,
                                 QuoteState& state) {
  std::uint64_t inside = running_parity(quotes) ^ state.inside;
  for (;;) {
    const std::uint64_t stray = quotes & inside & ~((field_ends | quotes) << 1 | state.may_open);
    if (HWY_LIKELY(stray == 0)) break;
    const std::uint64_t first = stray & -stray;
    quotes ^= first;
    inside ^= -first;
  }
  const std::uint64_t closing = quotes & ~inside;
  const std::uint64_t after_close = (closing << 1 | state.just_closed) & ~(field_ends | quotes);
  state.inside = -(inside >> 63);
  state.may_open = (field_ends | quotes) >> 63;
  state.just_closed = closing >> 63;
  return {inside, after_close};
}

template <Splitting::Kind kKind>
HWY_INLINE std::uint32_t* split_row(const char* text, std::uint32_t start, std::uint32_t stop,
                                    char separator, std::size_t most_edges, std::uint32_t* out,
                                    std::uint8_t& malformed) {
  const std::uint32_t* const first = out;
  const auto wants_more = [&] { return static_cast<std::size_t>(out - first) <= most_edges; };
  if constexpr (kKind == Splitting::Kind::blanks) {
    // Through the byte after the row, so that its last field has an end.
    std::uint64_t in_field = 0;
    for (std::size_t at = start; at <= stop && wants_more(); at += kStride) {
      const std::uint64_t filled = valid_bits(stop - at) & ~bits_blank(text + at);
      out = append_positions<kStride>(filled ^ (filled << 1 | in_field), at, out);
      in_field = filled >> 63;
    }
    return out;
  }
  QuoteState state;
  *out++ = start;
  for (std::size_t at = start; at < stop; at += kStride) {
    const std::uint64_t valid = valid_bits(stop - at);
    std::uint64_t separators = bits_equal(text + at, separator) & valid;
    if constexpr (kKind == Splitting::Kind::csv) {
      const Quoting quoting = follow_quotes(bits_equal(text + at, '"') & valid, separators, state);
      separators &= ~quoting.inside;
      state.malformed |= quoting.after_close & valid;
    }
    out = append_positions<8>(separators, at + 1, out);
    if (kKind != Splitting::Kind::csv && !wants_more()) break;
  }
  *out++ = stop + 1;
  malformed = (state.malformed | state.inside) != 0 ? 1 : 0;
  return out;
}

template <Splitting::Kind kKind>
void split_each(const detail::Lines lines, std::size_t first, std::size_t count,
                const Splitting splitting, const Edges out) {
  const std::size_t most_edges = splitting.enough * (kKind == Splitting::Kind::blanks ? 2 : 1);
  std::uint32_t* edges = out.edges;
  for (std::size_t row = 0; row < count; ++row) {
    edges = split_row<kKind>(lines.text, lines.starts[first + row], lines.content_stop(first + row),
                             splitting.separator, most_edges, edges, out.malformed[row]);
    out.row_stops[row] = static_cast<std::uint32_t>(edges - out.edges);
  }
}

// The edges of the fields in a row's first 128 bytes, as bits. With separators, the row's end is
// one.
struct Window {
  HWY_INLINE std::size_t edge(std::size_t n) const {
    const std::uint64_t is_high = -static_cast<std::uint64_t>(n >= in_low);
    return (is_high & kStride) + nth_bit(low ^ ((low ^ high) & is_high), n - (in_low & is_high));
  }

  std::uint64_t low;
  std::uint64_t high;
  std::size_t in_low = hwy::PopCount(low);
  std::size_t count = in_low + hwy::PopCount(high);
};

// For each size up to 128, the bits of a window that lie within a row of that size.
constexpr auto kValid = [] {
  std::array<std::array<std::uint64_t, 2>, 2 * kStride + 1> table{};
  for (std::size_t size = 1; size < table.size(); ++size) {
    table[size] = table[size - 1];
    table[size][(size - 1) / kStride] |= std::uint64_t{1} << (size - 1) % kStride;
  }
  return table;
}();

// A row whose quotes are wrong gets no edges.
template <Splitting::Kind kKind>
HWY_INLINE Window window_of(const char* row, std::size_t size, char separator) {
  const auto [valid_low, valid_high] = kValid[std::min(size, 2 * kStride)];
  if constexpr (kKind == Splitting::Kind::blanks) {
    const std::uint64_t low = valid_low & ~bits_blank(row);
    const std::uint64_t high = valid_high & ~bits_blank(row + kStride);
    return {low ^ low << 1, high ^ (high << 1 | low >> 63)};
  }
  std::uint64_t low = bits_equal(row, separator) & valid_low;
  std::uint64_t high = bits_equal(row + kStride, separator) & valid_high;
  if constexpr (kKind == Splitting::Kind::csv) {
    QuoteState state;
    const Quoting first = follow_quotes(bits_equal(row, '"') & valid_low, low, state);
    const Quoting second = follow_quotes(bits_equal(row + kStride, '"') & valid_high, high, state);
    if (((first.after_close & valid_low) | (second.after_close & valid_high) | state.inside) != 0)
      return {0, 0};
    low &= ~first.inside;
    high &= ~second.inside;
  }
  return {low | (valid_low + 1), high | ((valid_high << 1 | valid_low >> 63) & ~valid_high)};
}

template <Splitting::Kind kKind>
std::size_t pick_each(const detail::Lines lines, std::size_t first, std::size_t count,
                      char separator, std::span<const std::uint32_t> indexes,
                      std::size_t most_fields, Piece* out) {
  constexpr bool kBlanks = kKind == Splitting::Kind::blanks;
  const std::size_t least_edges =
      (*std::max_element(indexes.begin(), indexes.end()) + 1) * (kBlanks ? 2 : 1);
  // To check a row takes all of it.
  const bool checks = kKind == Splitting::Kind::csv || most_fields != kAnyWidth;
  const std::size_t longest = checks ? 2 * kStride - 1 : SIZE_MAX;
  for (std::size_t row = 0; row < count; ++row) {
    const std::size_t start = lines.starts[first + row];
    const std::size_t size = lines.content_stop(first + row) - start;
    const Window window = window_of<kKind>(lines.text + start, size, separator);
    if (HWY_UNLIKELY(size > longest || window.count < least_edges || window.count > most_fields))
      return row;
    for (const std::size_t index : indexes) {
      const std::size_t from = kBlanks      ? window.edge(2 * index)
                               : index == 0 ? 0
                                            : window.edge(index - 1) + 1;
      const std::size_t to = window.edge(kBlanks ? 2 * index + 1 : index);
      *out++ = {static_cast<std::uint32_t>(start + from), static_cast<std::uint32_t>(to - from)};
    }
  }
  return count;
}

}  // namespace

std::size_t pick_fields(const detail::Lines& lines, std::size_t first, std::size_t count,
                        const Splitting& splitting, std::span<const std::uint32_t> indexes,
                        std::size_t most_fields, Piece* out) {
  using Kind = Splitting::Kind;
  const auto pick = splitting.kind == Kind::blanks ? pick_each<Kind::blanks>
                    : splitting.kind == Kind::csv  ? pick_each<Kind::csv>
                                                   : pick_each<Kind::separator>;
  return pick(lines, first, count, splitting.separator, indexes, most_fields, out);
}

Scan find_csv_records(std::string_view text, char separator, char eol, QuoteState& carried,
                      std::uint32_t base, std::uint32_t* stops) {
  QuoteState state = carried;
  std::uint64_t not_ascii = 0;
  std::uint64_t any_cr = 0;
  std::uint32_t* out = stops;
  for (std::size_t at = 0; at < text.size(); at += kStride) {
    const char* const bytes = text.data() + at;
    const std::uint64_t valid = valid_bits(text.size() - at);
    const std::uint64_t endings = bits_equal(bytes, eol) & valid;
    const std::uint64_t crs = eol == '\n' ? bits_equal(bytes, '\r') & valid : 0;
    const Quoting quoting = follow_quotes(bits_equal(bytes, '"') & valid,
                                          bits_equal(bytes, separator) | endings, state);
    // A CR may follow a closing quote only as half of an ending.
    const std::uint64_t closed_crs = quoting.after_close & crs;
    state.malformed |=
        valid & ((quoting.after_close & ~crs) | ((closed_crs << 1 | state.closed_cr) & ~endings));
    state.closed_cr = closed_crs >> 63;
    not_ascii |= bits_not_ascii(bytes) & valid;
    any_cr |= crs;
    out = append_positions<2>(endings & ~quoting.inside, base + at + 1, out);
  }
  carried = state;
  return {static_cast<std::size_t>(out - stops), not_ascii == 0, any_cr != 0};
}

void split_rows(const detail::Lines& lines, std::size_t first, std::size_t count,
                const Splitting& splitting, const Edges& out) {
  using Kind = Splitting::Kind;
  switch (splitting.kind) {
    case Kind::blanks:
      return split_each<Kind::blanks>(lines, first, count, splitting, out);
    case Kind::separator:
      return split_each<Kind::separator>(lines, first, count, splitting, out);
    case Kind::csv:
      return split_each<Kind::csv>(lines, first, count, splitting, out);
  }
}

}  // namespace linemill::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linemill::simd {

HWY_EXPORT(find_csv_records);
HWY_EXPORT(split_rows);
HWY_EXPORT(pick_fields);

std::size_t pick_fields(const detail::Lines& lines, std::size_t first, std::size_t count,
                        const Splitting& splitting, std::span<const std::uint32_t> indexes,
                        std::size_t most_fields, Piece* out) {
  return HWY_DYNAMIC_DISPATCH(pick_fields)(lines, first, count, splitting, indexes, most_fields,
                                           out);
}

Scan find_csv_records(std::string_view text, char separator, char eol, QuoteState& state,
                      std::uint32_t base, std::uint32_t* stops) {
  return HWY_DYNAMIC_DISPATCH(find_csv_records)(text, separator, eol, state, base, stops);
}

void split_rows(const detail::Lines& lines, std::size_t first, std::size_t count,
                const Splitting& splitting, const Edges& out) {
  HWY_DYNAMIC_DISPATCH(split_rows)(lines, first, count, splitting, out);
}

}  // namespace linemill::simd
#endif
