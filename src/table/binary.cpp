#include "table/binary.hpp"

#include <charconv>
#include <linemill/records/wire.hpp>

#include "base/error.hpp"
#include "format/record_schema.hpp"
#include "io/records/schema.hpp"
#include "table/binary_numbers.hpp"
#include "table/write_rows.hpp"

namespace linemill {
namespace {

using records::Kind;
using records::Type;

void append_string(std::string_view text, LineWriter& out) {
  if (text.size() < 0x80) [[likely]] {
    out.push_back(static_cast<char>(text.size()));
  } else {
    char count[10];
    out.append({count, records::write_count(count, text.size())});
  }
  out.append(text);
}

template <class Number>
void append_number(Number number, LineWriter& out) {
  out.append({reinterpret_cast<const char*>(&number), sizeof number});
}

// The type that can be restored from a cell of this one: nested values stay their JSON text.
Type flattened(const Type& type) {
  if (type.kind != Kind::optional) return type.parts.empty() ? type : Type{Kind::string};
  Type value = flattened(type.parts[0]);
  return value.kind == Kind::optional ? value : Type{Kind::optional, {std::move(value)}};
}

std::vector<Type> selected_types(const Layout& layout, const Selection& selection) {
  const std::vector<Type> all = column_types(layout);
  std::vector<Type> types;
  for (const std::uint32_t index : selection.indexes_for(all.size()))
    types.push_back(all.at(index));
  return types;
}

class BinaryWriter final : public RowWriter {
 public:
  BinaryWriter(const Layout& layout, const Style& style, Budget& budget)
      : types_(column_types(layout)),
        columns_(layout.columns.size()),
        style_(style),
        scratch_(budget) {}

  void write(Batch& batch, RowReader& reader) override {
    if (style_.verbatim) {
      return write_rows(batch, reader, style_, [](std::size_t, Row row, LineWriter& out) {
        for (const Cell& cell : row) out.append(cell.written());
      });
    }
    write_rows(batch, reader, style_, [&](std::size_t index, Row row, LineWriter& out) {
      for (std::size_t i = 0; i < types_.size(); ++i) {
        const Cell cell = i < row.size() ? row[i] : Cell::absent(Cell::lacking);
        if (types_[i].kind == Kind::string) [[likely]] {
          append_string(cell.value(scratch_), out);
        } else {
          append_typed(types_[i], cell, out);
        }
      }
      for (std::size_t i = columns_; i < row.size(); ++i) {
        if (row[i].value(scratch_).empty()) continue;
        return batch.reject(index, fmt::format("the row has {} fields, and the schema only {}",
                                               row.size(), columns_));
      }
    });
  }

 private:
  // The type is flattened(), and the cell was read from a value of it.
  void append_typed(const Type& type, const Cell& cell, LineWriter& out) {
    if (type.kind == Kind::optional) {
      out.push_back(cell.is_null() ? 0 : 1);
      if (!cell.is_null()) append_typed(type.parts[0], cell, out);
      return;
    }
    const std::string_view text = cell.value(scratch_);
    if (type.kind == Kind::boolean) return out.push_back(text == "true" ? 1 : 0);
    const bool is_number = with_number_type(type.kind, [&](auto number) {
      if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) {
        fail("'{}' is no {}", text, records::type_name(type));
      }
      append_number(number, out);
    });
    if (!is_number) append_string(text, out);
  }

  std::vector<Type> types_;
  std::size_t columns_;
  Style style_;
  Buffer<char> scratch_;
};

class Binary final : public RowFormat {
 public:
  bool is_text() const override { return false; }

  std::unique_ptr<RowReader> reader(const Layout& layout, const Selection& selection,
                                    Budget& budget) const override {
    return make_binary_reader(layout, selection, false, budget);
  }

  std::unique_ptr<RowReader> verbatim_reader(const Layout& layout, const Selection& selection,
                                             Budget& budget) const override {
    return make_binary_reader(layout, selection, true, budget);
  }

  std::unique_ptr<RowWriter> writer(const Layout& layout, const RowWriter::Style& style,
                                    Budget& budget) const override {
    return std::make_unique<BinaryWriter>(layout, style, budget);
  }

  std::optional<std::vector<std::string>> columns_of(const Layout& layout,
                                                     std::string_view /*record*/,
                                                     Budget& /*budget*/) const override {
    return layout.columns;
  }

  void keep_types(Layout& layout, const Layout& from, const Selection& selection) const override {
    set_column_types(layout, selected_types(from, selection));
  }

  void set_counted_types(Layout& counted, const Layout& from,
                         const Selection& keys) const override {
    std::vector<Type> types = selected_types(from, keys);
    for (Type& type : types) type = flattened(type);
    types.push_back({Kind::uint64});
    set_column_types(counted, std::move(types));
  }

  void require_text_field(const Layout& layout, const Selection& field) const override {
    const Type type = selected_types(layout, field).at(0);
    if ((type.kind == Kind::optional ? type.parts[0] : type).kind == Kind::string) return;
    fail_usage("--in can change only strings, and field '{}' is {}; convert with --to first",
               field.names.at(0), records::type_name(type));
  }

  // A string's cell lies in the record, after its count, and an empty optional's at its flag.
  std::string_view replace_cell(const Layout& /*layout*/, std::string_view record, const Cell& cell,
                                std::string_view value, char /*eol*/,
                                LineWriter& out) const override {
    const std::size_t at = cell.data - record.data();
    out.append(record.substr(0, cell.is_null() ? at : at - records::count_size(cell.size)));
    if (cell.is_null()) out.push_back(1);
    append_string(value, out);
    out.append(record.substr(at + (cell.is_null() ? 1 : cell.size)));
    return {};
  }

  void add_number_column(Layout& layout) const override {
    std::vector<Type> types = column_types(layout);
    types.insert(types.begin(), Type{Kind::uint64});
    layout.columns.insert(layout.columns.begin(), "n");
    set_column_types(layout, std::move(types));
  }

  void number(Batch& batch, const Layout& /*old*/, std::uint64_t before) const override {
    rewrite_each(batch, [&](std::size_t index, std::string_view content, LineWriter& out) {
      append_number<std::uint64_t>(before + index + 1, out);
      out.append(content);
    });
  }
};

}  // namespace

const RowFormat& binary_format() {
  static const Binary format;
  return format;
}

}  // namespace linemill
