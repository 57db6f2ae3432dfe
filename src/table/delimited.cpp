#include "table/delimited.hpp"

#include <fmt/format.h>

#include "table/escapes.hpp"
#include "table/write_rows.hpp"

namespace linemill {
namespace {

// Blanks are joined by one space, and CSV that gains a second column gains commas.
std::string_view joiner_of(const Layout& layout) {
  if (!layout.separator.empty()) return layout.separator;
  return layout.format == Format::csv ? "," : " ";
}

void append_joiner(std::string_view joiner, LineWriter& out) {
  if (joiner.size() == 1) [[likely]] {
    out.push_back(joiner[0]);
  } else {
    out.append(joiner);
  }
}

void append_value(Format format, std::string_view value, char separator, char eol,
                  LineWriter& out) {
  if (format == Format::csv) return append_csv(value, separator, eol, out);
  if (format == Format::tsv) return append_tsv(value, eol, out);
  out.append(value);
}

class DelimitedWriter final : public RowWriter {
 public:
  DelimitedWriter(const Layout& layout, const Style& style, Budget& budget)
      : format_(layout.format), joiner_(joiner_of(layout)), style_(style), scratch_(budget) {}

  void write(Batch& batch, RowReader& reader) override {
    if (style_.verbatim) {
      return write_joined(batch, reader, [](const Cell& cell, bool, LineWriter& out) {
        out.append(cell.written());
      });
    }
    write_joined(batch, reader, [&](const Cell& cell, bool alone, LineWriter& out) {
      const std::string_view value = cell.value(scratch_);
      // Many readers would skip an empty line.
      if (alone && value.empty() && format_ == Format::csv) return out.append("\"\"");
      append_value(format_, value, joiner_[0], style_.eol, out);
    });
  }

 private:
  template <class Append>
  void write_joined(Batch& batch, RowReader& reader, Append append) {
    write_rows(batch, reader, style_,
               [&, joiner = std::string_view(joiner_)](std::size_t, Row row, LineWriter& out) {
                 if (row.empty()) return;
                 for (const Cell& cell : row.first(row.size() - 1)) {
                   append(cell, false, out);
                   append_joiner(joiner, out);
                 }
                 append(row.back(), row.size() == 1, out);
               });
  }

  Format format_;
  std::string joiner_;
  Style style_;
  Buffer<char> scratch_;
};

class Delimited final : public RowFormat {
 public:
  std::unique_ptr<RowReader> reader(const Layout& layout, const Selection& selection,
                                    Budget& budget) const override {
    return make_delimited_reader(layout, selection, budget);
  }

  std::unique_ptr<RowWriter> writer(const Layout& layout, const RowWriter::Style& style,
                                    Budget& budget) const override {
    return std::make_unique<DelimitedWriter>(layout, style, budget);
  }

  std::optional<std::vector<std::string>> columns_of(const Layout& layout, std::string_view record,
                                                     Budget& budget) const override {
    if (!layout.columns.empty()) return layout.columns;
    auto names = values_of(layout, record, budget);
    for (std::size_t i = 0; names && i < names->size(); ++i) (*names)[i] = std::to_string(i + 1);
    return names;
  }

  std::string_view replace_cell(const Layout& layout, std::string_view record, const Cell& cell,
                                std::string_view value, char eol, LineWriter& out) const override {
    const std::string_view joiner = joiner_of(layout);
    const bool lacking = cell.kind == Cell::lacking;
    const std::size_t start = lacking ? record.size() : cell.data - record.data();
    out.append(record.substr(0, start));
    if (lacking && cell.detail == 0) return {};
    const bool no_field_yet =
        layout.format == Format::plain && layout.separator.empty() && record.empty();
    for (std::size_t i = no_field_yet ? 1 : 0; lacking && i < cell.detail; ++i) out.append(joiner);
    append_value(layout.format, value, joiner[0], eol, out);
    out.append(record.substr(start + cell.size));
    return {};
  }

  void add_number_column(Layout& layout) const override {
    if (layout.has_header()) {
      std::string& header = layout.top.back().content;
      std::string titled = fmt::format("n{}", number_joiner(layout));
      header.reserve(header.size() + kPadding);
      append_row(layout, header, titled);
      header = std::move(titled);
    }
    if (!layout.columns.empty()) layout.columns.insert(layout.columns.begin(), "n");
    if (layout.format == Format::csv) layout.separator = joiner_of(layout);
  }

  void number(Batch& batch, const Layout& old, std::uint64_t before) const override {
    const std::string_view joiner = number_joiner(old);
    rewrite_each(batch, [&](std::size_t index, std::string_view content, LineWriter& out) {
      const fmt::format_int digits(before + index + 1);
      out.append({digits.data(), digits.size()});
      append_joiner(joiner, out);
      append_row(old, content, out);
    });
  }

 private:
  static std::string_view number_joiner(const Layout& layout) {
    return layout.format == Format::plain && layout.separator.empty() ? "\t" : joiner_of(layout);
  }

  // The commas in CSV of one column are text, until it has a second.
  template <class Out>
  static void append_row(const Layout& layout, std::string_view row, Out& out) {
    const bool one_column = layout.format == Format::csv && layout.separator.empty();
    if (one_column && !row.starts_with('"')) return append_csv(row, ',', '\n', out);
    out.append(row);
  }
};

}  // namespace

const RowFormat& delimited_format() {
  static const Delimited format;
  return format;
}

}  // namespace linemill
