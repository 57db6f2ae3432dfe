#include "table/json.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "simd/utf8.hpp"
#include "table/escapes.hpp"
#include "table/write_rows.hpp"

namespace linemill {
namespace {

constexpr std::string_view kNotUtf8 = "JSON needs UTF-8, and a cell is not; name its --encoding";

constexpr std::string_view kBinaryString =
    "JSON needs UTF-8, and a string is not; --to csv takes any bytes";

class JsonWriter final : public RowWriter {
 public:
  JsonWriter(const Layout& layout, const Style& style, Budget& budget)
      : style_(style), scratch_(budget) {
    if (!style.remainder || !style.verbatim) name_members(layout.columns);
  }

  void write(Batch& batch, RowReader& reader) override {
    if (style_.remainder && style_.verbatim) {
      return write_rows(batch, reader, style_, [](std::size_t, Row pieces, LineWriter& out) {
        for (const Cell& piece : pieces) out.append(piece.written());
      });
    }
    const bool checks_values =
        style_.from_text && !style_.verbatim && !batch.is_ascii() && !simd::is_utf8(batch.text());
    write_rows(batch, reader, style_, [&](std::size_t index, Row row, LineWriter& out) {
      for (std::size_t i = prefixes_.size(); i < row.size(); ++i) add_prefix(std::to_string(i + 1));
      for (std::size_t i = 0; i < row.size(); ++i) {
        const Cell& cell = row[i];
        if (i >= named_ && i < columns_ && cell.value(scratch_).empty()) continue;
        if (!style_.from_text && !simd::is_utf8(cell.written())) batch.reject(index, kBinaryString);
        out.append(prefixes_[i]);
        if (cell.kind == Cell::missing) {
          out.append("null");
        } else if (cell.kind == Cell::json_string || cell.kind == Cell::json_literal ||
                   cell.kind == Cell::json_null) {
          out.append(cell.written());
        } else {
          const std::string_view value = cell.value(scratch_);
          if (checks_values && !simd::is_utf8(value)) batch.reject(index, kNotUtf8);
          append_json(value, out);
        }
      }
      if (row.empty()) out.push_back('{');
      out.push_back('}');
    });
  }

 private:
  // Spreadsheets leave unnamed columns at the right, whose cells are written only when filled.
  // Those and any second unnamed column are keyed by position.
  void name_members(const std::vector<std::string>& columns) {
    named_ = columns_ = columns.size();
    while (!style_.verbatim && named_ > 1 && columns[named_ - 1].empty()) --named_;
    std::unordered_map<std::string, bool> taken;  // and whether the key is a position
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const bool by_position = columns[i].empty() && (i >= named_ || taken.contains(""));
      const std::string name = by_position ? std::to_string(i + 1) : columns[i];
      if (!simd::is_utf8(name))
        fail("JSON needs UTF-8, and the header is not; name its --encoding");
      const auto [first, is_new] = taken.emplace(name, by_position);
      if (!is_new && (!style_.namesakes_agree || by_position || first->second)) {
        fail_usage("several columns are named '{}', and JSON would keep one; choose with --fields",
                   name);
      }
      add_prefix(name);
    }
  }

  void add_prefix(std::string name) {
    std::string& prefix = prefixes_.emplace_back(prefixes_.empty() ? "{" : ",");
    name.reserve(name.size() + kPadding);
    append_json(name, prefix);
    prefix += ':';
  }

  Style style_;
  std::vector<std::string> prefixes_;
  std::size_t named_ = 0;
  std::size_t columns_ = 0;
  Buffer<char> scratch_;
};

class Json final : public RowFormat {
 public:
  bool has_paths() const override { return true; }

  std::unique_ptr<RowReader> reader(const Layout& /*layout*/, const Selection& selection,
                                    Budget& budget) const override {
    return make_json_reader(selection, budget);
  }

  std::unique_ptr<RowWriter> writer(const Layout& layout, const RowWriter::Style& style,
                                    Budget& budget) const override {
    return std::make_unique<JsonWriter>(layout, style, budget);
  }

  std::optional<std::vector<std::string>> columns_of(const Layout& /*layout*/,
                                                     std::string_view record,
                                                     Budget& budget) const override {
    return json_keys(record, budget);
  }

  std::string_view replace_cell(const Layout& /*layout*/, std::string_view record, const Cell& cell,
                                std::string_view value, char /*eol*/,
                                LineWriter& out) const override {
    if (cell.kind == Cell::missing) {
      out.append(record);
      return {};
    }
    const std::size_t start = cell.data - record.data();
    out.append(record.substr(0, start));
    append_json(value, out);
    out.append(record.substr(start + cell.size));
    return simd::is_utf8(value) ? "" : "JSON needs UTF-8, and the new value is not";
  }

  void add_number_column(Layout& layout) const override {
    if (!layout.columns.empty()) layout.columns.insert(layout.columns.begin(), "n");
  }

  void number(Batch& batch, const Layout& /*old*/, std::uint64_t before) const override {
    rewrite_each(batch, [&](std::size_t index, std::string_view content, LineWriter& out) {
      const std::string_view object = trimmed(content);
      if (!object.starts_with('{')) return batch.reject(index, "the record is not a JSON object");
      const std::size_t opened = object.data() + 1 - content.data();
      const fmt::format_int digits(before + index + 1);
      out.append(content.substr(0, opened));
      out.append("\"n\":");
      out.append({digits.data(), digits.size()});
      if (!trimmed(object.substr(1)).starts_with('}')) out.push_back(',');
      out.append(content.substr(opened));
    });
  }
};

}  // namespace

const RowFormat& json_format() {
  static const Json format;
  return format;
}

}  // namespace linemill
