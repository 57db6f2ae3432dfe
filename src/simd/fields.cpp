#include "simd/fields.hpp"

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
      const std::uint64_t filled =
          valid_bits(stop - at) & ~bits_where(text + at, [](auto bytes) HWY_ATTR {
            return hn::Or(hn::Eq(bytes, splat(' ')), hn::Eq(bytes, splat('\t')));
          });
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

}  // namespace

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
