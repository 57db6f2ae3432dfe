#include "table/projection.hpp"

#include <unordered_map>

#include "format/asides.hpp"

namespace linemill {
namespace {

// One row, whose cells are the batch's one record cut at the given sizes.
class NamesReader final : public RowReader {
 public:
  NamesReader(const std::vector<std::string>& names, Budget& budget)
      : RowReader(budget), names_(names) {}

 private:
  std::size_t read(std::size_t /*first*/, std::size_t /*most*/) override {
    Cell* cell = cells_.reserve(names_.size());
    const char* text = lines_.text;
    for (const std::string& name : names_)
      *cell++ = Cell::of({std::exchange(text, text + name.size()), name.size()});
    bounds_[1] = names_.size();
    return 1;
  }

  const std::vector<std::string>& names_;
};

void rewrite_header(Aside& header, RowReader& reader, RowWriter& writer, Budget& budget) {
  Batch scratch(budget, Eol::lf);
  rewrite_rows({&header, 1}, scratch, [&](Batch& batch) { writer.write(batch, reader); });
}

// Whether every name that the selection repeats stands for one column each time.
bool namesakes_agree(const Selection& selection) {
  const std::vector<std::uint32_t> indexes = selection.indexes_for(selection.least_width);
  std::unordered_map<std::string_view, std::uint32_t> first;
  for (std::size_t i = 0; i < std::min(indexes.size(), selection.names.size()); ++i) {
    if (first.emplace(selection.names[i], indexes[i]).first->second != indexes[i]) return false;
  }
  return true;
}

}  // namespace

void drop_fillers(std::vector<Aside>& rows) {
  std::erase_if(rows, [](const Aside& row) { return row.kind == Aside::Kind::filler; });
}

Layout made_up_layout(const Layout& from, Format format, std::vector<std::string> columns, char eol,
                      Budget& budget) {
  Layout layout;
  layout.format = format;
  layout.separator = format == Format::csv ? "," : format == Format::tsv ? "\t" : "";
  if (format == from.format && !from.separator.empty()) layout.separator = from.separator;
  layout.columns = std::move(columns);
  layout.wants_header = from.wants_header;
  layout.has_no_rows = from.has_no_rows;
  layout.input_name = from.input_name;
  const bool has_header_row = row_format(layout).is_text() && !row_format(layout).has_paths();
  if (layout.columns.empty() || !from.wants_header || !has_header_row) return layout;

  Aside header{Aside::Kind::header, 1, "", "\n"};
  for (const std::string& name : layout.columns) header.content += name;
  NamesReader names(layout.columns, budget);
  rewrite_header(header, names, *row_format(layout).writer(layout, {.eol = eol}, budget), budget);
  layout.top = {header};
  return layout;
}

Projection::Projection(const Layout& from, const Selection& selection, std::optional<Format> to,
                       char eol, Budget& budget)
    : converts_(to.has_value()) {
  if (!to) {
    keep_format(from, selection, budget);
    return;
  }
  reader_ = row_format(from).reader(from, selection, budget);
  // A conversion to CSV always writes commas.
  Layout unseparated = from;
  unseparated.separator.clear();
  layout_ = made_up_layout(unseparated, *to, selection.names, eol, budget);
  layout_.mark = from.mark && *to == from.format;
  writer_ = row_format(layout_).writer(layout_,
                                       {.remainder = selection.invert,
                                        .namesakes_agree = namesakes_agree(selection),
                                        .from_text = row_format(from).is_text(),
                                        .eol = eol},
                                       budget);
}

void Projection::keep_format(const Layout& from, const Selection& selection, Budget& budget) {
  reader_ = row_format(from).verbatim_reader(from, selection, budget);
  layout_ = from;
  row_format(from).keep_types(layout_, from, selection);
  layout_.columns = selection.names;
  layout_.other_headers.clear();
  layout_.input_name = "the result of an earlier step";
  drop_fillers(layout_.top);
  if (selection.invert && row_format(from).has_paths()) layout_.columns.clear();

  // CSV of one column has commas that would need quotes beside a second.
  const bool gains_separator =
      from.format == Format::csv && from.separator.empty() && selection.indexes_for(1).size() > 1;
  if (gains_separator) layout_.separator = ",";
  writer_ = row_format(layout_).writer(layout_,
                                       {.verbatim = !gains_separator,
                                        .remainder = selection.invert,
                                        .namesakes_agree = true,
                                        .keep_endings = true},
                                       budget);
  if (layout_.has_header()) rewrite_header(layout_.top.back(), *reader_, *writer_, budget);
}

void Projection::apply(Batch& batch) {
  writer_->write(batch, *reader_);
  if (converts_) batch.notes.asides.clear();
  drop_fillers(batch.notes.asides);
}

}  // namespace linemill
