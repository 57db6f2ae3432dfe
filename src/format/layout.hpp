#pragma once

#include <cstdint>
#include <linemill/job.hpp>
#include <optional>
#include <string>
#include <vector>

namespace linemill {

// A row that is no record: filters neither drop nor count it.
struct Aside {
  enum class Kind : std::uint8_t {
    comment,
    filler,          // a title, or a row with no filled cell
    separator_line,  // sep=;
    header,
  };

  Kind kind = Kind::comment;
  // In a batch, it stands before the records from this place on. At the top, its line number.
  std::uint64_t place = 0;
  std::string content;
  std::string ending;
};

// A row below the header that may be the real one.
struct OtherHeader {
  std::uint64_t lines_above = 0;
  std::vector<std::string> cells;
};

// What the records at one point of a job look like. It never changes once a batch carries it; a
// step that changes the columns or the format gives its batches another. Shards store it, so a
// change to its fields needs a new version of their format, and a migration.
struct Layout {
  Format format = Format::plain;
  // Empty for plain text split at blanks, and for CSV of one column.
  std::string separator;
  bool mark = false;
  // The header, last, and what stands above it. Without a header, at most a separator line.
  std::vector<Aside> top;
  // From the header; for JSON, the keys that every record is known to have.
  std::vector<std::string> columns;
  std::string schema;        // of a record file, as it is stored
  bool wants_header = true;  // whether a conversion that knows the columns writes them
  bool has_no_rows = false;  // the input ended before its header, so any name will do
  bool is_total = false;     // the result of --count, which nothing converts

  // For messages.
  std::string input_name;
  std::vector<OtherHeader> other_headers;

  bool has_header() const { return !top.empty() && top.back().kind == Aside::Kind::header; }
  bool has_decimal_commas() const { return separator == ";"; }
  // What belongs at the top of every output file.
  std::string preamble() const;
};

struct Reject {
  std::uint32_t place = 0;
  std::string reason;
  std::optional<std::string> counted_row;  // the record, if it is not one of the input's
};

// A reject with all that its line in the file of rejects needs.
struct BadRecord {
  std::string file;
  std::uint64_t line = 0;
  bool counts_from_share = false;  // the merge adds the lines above a shard's share
  std::string reason;
  std::string record;
};

// Whether any record of a batch had a JSON key that the job names.
struct Sighting {
  std::string key;
  bool seen = false;
};

// What a batch carries besides its records.
struct Notes {
  std::vector<Aside> asides;    // by place
  std::vector<Reject> rejects;  // only with --rejects
  std::vector<Sighting> sightings;
  std::vector<BadRecord> bad_records;  // in batches that are stored, or were
  // For sinks: once the asides are back among the records, their indexes.
  std::vector<std::uint32_t> aside_indexes;
};

}  // namespace linemill
