#pragma once

#include <linemill/line_writer.hpp>
#include <memory>
#include <optional>

#include "format/batch.hpp"
#include "table/cell.hpp"
#include "table/selection.hpp"

// The one interface through which steps see fields, whatever the format.
namespace linemill {

// Gives the selected cells of a batch's records, a few rows at a time so that they stay in cache.
// A record that cannot be read is rejected. Not thread-safe.
class RowReader {
 public:
  explicit RowReader(Budget& budget) : cells_(budget) {}
  virtual ~RowReader() = default;

  // Call it before row(), and again once the batch has changed.
  void start(Batch& batch) {
    batch_ = &batch;
    lines_ = batch.lines();
    first_ = count_ = 0;
    on_start();
  }

  // Indexes must ascend. The row lasts until the next call. A rejected record has cells too, so
  // that a step need not check; what it makes of them is dropped.
  Row row(std::size_t index) {
    if (index - first_ >= count_) [[unlikely]] {
      first_ = index;
      count_ = read(index, std::min(kMostRows, lines_.count - index));
    }
    const std::uint32_t* const bounds = &bounds_[index - first_];
    return {cells_.data() + bounds[0], bounds[1] - bounds[0]};
  }

  // For the row just read.
  bool is_rejected(std::size_t index) const { return rejected_[index - first_] != 0; }

 protected:
  static constexpr std::size_t kMostRows = 128;
  static constexpr std::size_t kUsualCells = 2048;

  virtual void on_start() {}
  // Fills cells_, bounds_ and rejected_ for at least one row, and returns for how many.
  virtual std::size_t read(std::size_t first, std::size_t most) = 0;

  Batch* batch_ = nullptr;
  Lines lines_;
  Buffer<Cell> cells_;
  std::uint32_t bounds_[kMostRows + 1] = {};  // a zero, then where each row's cells stop
  std::uint8_t rejected_[kMostRows] = {};

 private:
  std::size_t first_ = 0;
  std::size_t count_ = 0;
};

class RowWriter {
 public:
  struct Style {
    // The cells are already written as this format and separator need.
    bool verbatim = false;
    // They come from a selection with `invert`.
    bool remainder = false;
    // Columns of one name hold the same field, so a reader that keeps only one loses nothing.
    bool namesakes_agree = false;
    // The rows keep their own endings; otherwise all get `eol`.
    bool keep_endings = false;
    // The cells are cut from text at ASCII bytes, so they are UTF-8 if the batch is.
    bool from_text = true;
    char eol = '\n';
  };

  virtual ~RowWriter() = default;
  // Replaces each record with a row made of the reader's cells for it.
  virtual void write(Batch& batch, RowReader& reader) = 0;
};

class RowFormat {
 public:
  // Whether fields are looked up in each record by a path, rather than by position.
  virtual bool has_paths() const { return false; }
  // If not, records have no header row, and only field steps may change them.
  virtual bool is_text() const { return true; }

  // Readers and writers keep no reference to the layout.
  virtual std::unique_ptr<RowReader> reader(const Layout& layout, const Selection& selection,
                                            Budget& budget) const = 0;
  // For a writer whose style is verbatim.
  virtual std::unique_ptr<RowReader> verbatim_reader(const Layout& layout,
                                                     const Selection& selection,
                                                     Budget& budget) const {
    return reader(layout, selection, budget);
  }
  virtual std::unique_ptr<RowWriter> writer(const Layout& layout, const RowWriter::Style& style,
                                            Budget& budget) const = 0;

  // The names of the columns that a record implies, or nothing if it cannot be read.
  virtual std::optional<std::vector<std::string>> columns_of(const Layout& layout,
                                                             std::string_view record,
                                                             Budget& budget) const = 0;

  // For formats whose columns have types. These give a layout the types of the selected columns of
  // `from`, or those of keys and their count.
  virtual void keep_types(Layout& /*layout*/, const Layout& /*from*/,
                          const Selection& /*selection*/) const {}
  virtual void set_counted_types(Layout& /*counted*/, const Layout& /*from*/,
                                 const Selection& /*keys*/) const {}
  // Throws a usage Error unless replace_cell() can put any text in the field.
  virtual void require_text_field(const Layout& /*layout*/, const Selection& /*field*/) const {}

  // Writes the record with a new, padded value in place of one of its cells. Returns why that
  // cannot be done, if so.
  virtual std::string_view replace_cell(const Layout& layout, std::string_view record,
                                        const Cell& cell, std::string_view value, char eol,
                                        LineWriter& out) const = 0;

  // For --number: gives the layout a first column `n`, and each record of a batch in the old layout
  // its number, counted on from `before`.
  virtual void add_number_column(Layout& layout) const = 0;
  virtual void number(Batch& batch, const Layout& old, std::uint64_t before) const = 0;

 protected:
  ~RowFormat() = default;
};

const RowFormat& row_format(const Layout& layout);

// The values of all the cells of one row, which need not be padded; nothing if it cannot be read.
std::optional<std::vector<std::string>> values_of(const Layout& layout, std::string_view row,
                                                  Budget& budget);

}  // namespace linemill
