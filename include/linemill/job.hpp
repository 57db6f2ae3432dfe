#pragma once

#include <chrono>
#include <cstdint>
#include <linemill/step.hpp>
#include <optional>
#include <string>
#include <vector>

namespace linemill {

// What ends a line. `lf` also accepts CRLF.
enum class Eol : std::uint8_t { lf, cr, nul };

enum class ToEol : std::uint8_t { unchanged, lf, crlf };

enum class Format : std::uint8_t { plain, tsv, csv, jsonl, records };

// Whether the first row names the columns. By default it does in CSV and TSV, below any titles.
enum class Header : std::uint8_t { automatic, present, absent };

// How regular files are read.
enum class Io : std::uint8_t { read, mmap, uring };

// The options that change what steps do.
struct TextOptions {
  bool bytes = false;
  bool fixed_strings = false;
  bool ignore_case = false;
  Eol eol = Eol::lf;
  ToEol to_eol = ToEol::unchanged;
};

enum class Transport : std::uint8_t { pipe, tcp };

// The processes that a job runs in. With none of the first three set, it runs in threads.
//
// The first two fork the program. Its own steps then run in a child, where they see a copy of its
// memory and none of its other threads, and an exception of theirs comes back as an Error.
struct ProcessOptions {
  bool reader_writer = false;
  unsigned processors = 0;
  std::vector<std::string> connect;  // each is [HOST:]PORT

  std::optional<Transport> transport;
  std::string key_file;
  // A processor that gives no sign of life for this long is lost.
  std::chrono::milliseconds silence = std::chrono::seconds(10);
};

// The share of the input that one run takes: the `number`th, from 1, of `count`.
struct Shard {
  unsigned number = 1;
  unsigned count = 1;
};

// Everything that a run depends on. Each field is the command's option of the same name.
struct Job {
  std::vector<std::string> inputs;  // none, or "-", is standard input
  std::string output = "-";
  std::vector<Step> steps;
  TextOptions text;
  std::optional<std::uint64_t> seed;  // without one, each run draws its own

  std::optional<Format> format;  // without one, the inputs' names tell
  std::string separator;         // -d
  Header header = Header::automatic;
  std::string comment;
  std::optional<Format> to;
  std::string rejects;

  std::string encoding;  // empty is UTF-8
  std::uint64_t skip = 0;
  std::uint64_t max_line = std::uint64_t{256} << 20;
  bool sync = false;
  unsigned level = 0;  // 0 is the format's default
  bool in_place = false;
  // With one of these, `output` has a {} for each part's number or key.
  std::uint64_t split = 0;
  std::uint64_t split_lines = 0;
  std::string split_by;
  bool force = false;
  Io io = Io::read;
  ProcessOptions processes;

  // 0 chooses the default.
  unsigned threads = 0;
  std::uint64_t memory = 0;
  std::uint64_t block_size = 0;

  bool resume = false;
  std::chrono::milliseconds checkpoint_interval{500};
  std::optional<Shard> shard;  // `output` is then a folder
};

}  // namespace linemill
