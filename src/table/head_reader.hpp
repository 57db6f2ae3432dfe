#pragma once

#include <linemill/job.hpp>
#include <memory>

#include "format/layout.hpp"
#include "io/reader.hpp"
#include "table/dialect.hpp"

namespace linemill {

// Reads the start of each input until its layout is known: the ending, the separator, the titles
// and the header. It holds the bytes back meanwhile, and then returns what is not the top to the
// chunk. What it decides depends on the bytes alone, never on how they arrived.
class HeadReader {
 public:
  HeadReader(const Job& job, Format format, Budget& budget);

  void start_input(std::string_view name, bool has_mark, bool is_last);

  // Each is called with every chunk, and returns false while it is holding the bytes back.
  bool find_ending(Chunk& chunk);
  // `lines` is how many the input has had so far, and grows by those that are taken. What stands
  // above a later input's header goes to `asides`. Throws an Error if the top makes no sense.
  bool take_top(Chunk& chunk, std::uint64_t& lines, std::vector<Aside>& asides);

  char eol() const { return eol_; }
  // Null while only inputs without a header have been seen.
  const std::shared_ptr<const Layout>& layout() const { return layout_; }

 private:
  bool gather(const Chunk& chunk);
  void give_back(Chunk& chunk, std::size_t from);
  Sample sample_from(std::size_t start, const Chunk& chunk) const;
  bool wants_header() const;

  // A top that has been read, and how many bytes and lines it takes.
  struct Top {
    Layout layout;
    std::size_t size = 0;
    std::uint64_t lines = 0;
  };
  std::optional<Top> read_top(const Chunk& chunk, std::uint64_t lines_before);
  bool find_header(Top& top, const Chunk& chunk);
  void adopt(Layout found, std::vector<Aside>& asides);

  Layout model_;  // what the options say
  Header header_;
  std::string comment_;
  char job_eol_;
  Budget& budget_;

  std::shared_ptr<const Layout> layout_;
  std::vector<Aside> headless_tops_;
  bool is_first_ = true;

  // Of the current input.
  bool is_last_ = false;
  char eol_;
  bool ending_known_ = false;
  bool top_taken_ = false;
  Buffer<char> held_;
  std::size_t held_size_ = 0;
  std::size_t next_attempt_ = 0;
  std::size_t rows_start_ = 0;  // past the leading comments and empty lines
};

}  // namespace linemill
