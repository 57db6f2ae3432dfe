// Record files. The input gives a schema and payloads, which get their headers and checksums here,
// and then damage, after which the checksums may be forged. The library's readers, its recovery and
// the command must agree with each other and with what was written.

#include <algorithm>
#include <linemill/records.hpp>
#include <map>

#include "io/records/append_point.hpp"
#include "io/records/schema.hpp"
#include "support/jobs.hpp"

namespace linemill::fuzz {
namespace {

using namespace records;
using Records = std::vector<std::string>;

struct Inner {
  std::int16_t number = 0;
  std::optional<std::string> note;
};
LINEMILL_RECORD(Inner, number, note);

struct Sample {
  std::string name;
  bool flag = false;
  double value = 0;
  std::array<float, 2> pair{};
  std::vector<Inner> inners;
  std::vector<bool> bits;
  std::vector<std::uint32_t> numbers;
  std::map<std::string, std::int64_t> totals;
};
LINEMILL_RECORD(Sample, name, flag, value, pair, inners, bits, numbers, totals);

struct Earlier {
  std::map<std::uint8_t, Inner> gone;
  std::string name;
};
LINEMILL_RECORD(Earlier, gone, name);

std::string sealed(const auto& header) {
  return std::string(view_of(seal(header)));
}

struct RecordFile {
  std::string schema;
  std::optional<Type> type;
  std::string bytes;

  struct Block {
    std::size_t offset;
    std::string bytes;
    Records records;  // the whole ones
  };
  std::vector<Block> blocks;
};

// Adds a payload's whole records, and returns how many its header is to claim.
std::size_t split(const RecordFile& file, std::string_view payload, Records& records) {
  try {
    for (const char* at = payload.begin(); file.type && at != payload.end();) {
      const char* const start = std::exchange(at, skip(*file.type, at, payload.end()));
      records.emplace_back(start, at);
    }
  } catch (const Error&) {
    return records.size() + 1;
  }
  return std::max<std::size_t>(records.size(), 1);
}

RecordFile build_file(Input& input) {
  RecordFile file;
  file.schema = input.piece();
  try {
    file.type = parse_schema(file.schema);
  } catch (const Error&) {
    file.type.reset();
  }
  if (file.type) expect_same(serialise_schema(*file.type), file.schema, "a schema has one form");

  FileHeader header = new_file_header(file.schema);
  header.identity.file_id = 0x5eed'f11e'1d00'7a31;
  file.bytes = sealed(header) + file.schema;
  BlockHeader next = first_block(header);
  while (input.has_pieces()) {
    const std::string_view payload = input.piece();
    if (payload.empty()) continue;
    RecordFile::Block& block = file.blocks.emplace_back(RecordFile::Block{next.offset, {}, {}});
    next.records = split(file, payload, block.records);
    next.payload_size = payload.size();
    next.payload_checksum = crc32c(payload);
    file.bytes += block.bytes = sealed(next).append(payload);
    next = block_after(next);
  }
  file.bytes += sealed(next);
  return file;
}

// Makes whatever looks like a header intact, whatever it says.
void forge_checksums(std::string& bytes) {
  const auto vouch = [&](std::size_t at, std::size_t from, std::size_t size) {
    bytes.replace(at, 4, encode(crc32c(std::string_view(bytes).substr(from, size))));
  };
  if (bytes.size() < kBlockHeaderSize) return;
  vouch(kFileHeaderSize - 4, 0, kFileHeaderSize - 4);
  // From the end, since a payload may hold a header.
  for (std::size_t at = bytes.size() - kBlockHeaderSize; at > 0; --at) {
    if (!std::string_view(bytes).substr(at).starts_with(kBlockMagic)) continue;
    vouch(at + 48, at + kBlockHeaderSize, decode<std::uint64_t>(bytes.substr(at + 40, 8)));
    vouch(at + 52, at, 52);
  }
}

struct Reading {
  Records records;
  std::vector<RecordLoss> losses;
  std::optional<Error> error;
};

// What RecordReader does, for a type that is known only now.
Reading read(const MemoryFile& file, const Type& type, const RecordReaderOptions& options = {}) {
  Reading reading;
  try {
    const auto source = open_source(file.path(), type, options);
    while (source->left > 0 || source->next_block()) {
      try {
        const char* const start = std::exchange(source->at, skip(type, source->at, source->end));
        reading.records.emplace_back(start, source->at);
        --source->left;
      } catch (const Error& error) {
        source->reject(error);
      }
    }
    reading.losses = source->losses();
  } catch (const Error& error) {
    reading.error = error;
  }
  return reading;
}

bool is_among(const Records& some, const Records& all) {
  auto at = all.begin();
  for (const std::string& record : some) {
    at = std::find(at, all.end(), record);
    if (at++ == all.end()) return false;
  }
  return true;
}

// Only for accidents: a forged header may say anything.
void check_against_written(const RecordFile& file, const std::string& bytes, const Reading& strict,
                           const Reading& recovered) {
  Records written;
  Records untouched;
  for (const RecordFile::Block& block : file.blocks) {
    written.insert(written.end(), block.records.begin(), block.records.end());
    if (block.offset < bytes.size() && bytes.substr(block.offset).starts_with(block.bytes))
      untouched.insert(untouched.end(), block.records.begin(), block.records.end());
  }
  expect(bytes == file.bytes || strict.error, "any damage is noticed");
  expect(strict.error || strict.records == written, "the records that were written");
  expect(is_among(recovered.records, written), "recovery makes up no record");
  expect(is_among(untouched, recovered.records), "recovery finds each block that is untouched");
}

void check_ranges(const MemoryFile& file, const Type& type, const Reading& whole, bool recover,
                  std::uint64_t middle) {
  Reading first = read(file, type, {recover, 0, middle});
  const Reading second = read(file, type, {recover, middle});
  if (first.error || second.error) return;
  first.records.insert(first.records.end(), second.records.begin(), second.records.end());
  if (first.losses.empty() && second.losses.empty()) {
    expect(!whole.error && whole.losses.empty(), "one of the ranges notices any damage");
    expect(first.records == whole.records, "ranges give each record once");
  }
}

void check_appending(const MemoryFile& file, const RecordFile& built, const Reading& recovered) {
  std::optional<BlockHeader> next;
  try {
    next = find_append_point(file.file(), built.schema).next;
  } catch (const Error&) {
    return;
  }
  if (!next) return expect(recovered.records.empty(), "appending starts anew only on no records");
  const MemoryFile closed(file.bytes().substr(0, next->offset) + sealed(*next));
  expect(is_among(recovered.records, read(closed, *built.type, {.recover = true}).records),
         "appending cuts off no record that can be recovered");
}

void check_typed_reader(const MemoryFile& file) {
  try {
    RecordReader<Sample> reader(file.path(), {.recover = true});
    for (Sample sample; reader.read(sample);) {
      const std::string bytes = encode(sample);
      expect_same(encode(decode<Sample>(bytes)), bytes, "a value that was read can be written");
    }
  } catch (const Error&) {
    return;
  }
}

void check_command(Input& input, const RecordFile& file, const std::string& bytes,
                   const Reading& strict) {
  Job job;
  job.format = Format::records;
  job.to = input.one_of<std::optional<Format>>({std::nullopt, Format::jsonl, Format::csv});
  job.steps = input.one_of<std::vector<Step>>({{},
                                               {step("fields", "r1,1")},
                                               {step("where", "1>0"), step("number")},
                                               {step("count-by", "r1")},
                                               {step("in", "1"), step("replace", "a", "bb")},
                                               {step("drop-fields", "1"), step("head", "2")}});
  job.rejects = input.one_of({"", "yes"});
  job.skip = input.byte() % 3;
  const Outcome outcome = steady_outcome_of(job, bytes, input);
  if (job.steps.empty() && !job.to) {
    expect(outcome.error.has_value() == strict.error.has_value(), "the library's verdict");
  }
  if (outcome.error) return;
  if (job.to == Format::jsonl) expect_json_lines(outcome.output);
  if (job.to || !file.type) return;

  const auto header = parse_file_header(outcome.output);
  expect(header.has_value(), "the command writes a record file");
  const Type type = parse_schema(outcome.output.substr(kFileHeaderSize, header->schema_size));
  const Reading copy = read(MemoryFile(outcome.output), type);
  expect(!copy.error, "the library reads what the command wrote");
  if (job.steps.empty() && job.skip == 0) expect(copy.records == strict.records, "a true copy");
}

}  // namespace

std::vector<std::string> seeds() {
  const Sample full{"a\xc3\xa9\"",       true,          -2.5,   {1, 2},
                    {{3, "x"}, {4, {}}}, {true, false}, {5, 6}, {{"k", 7}, {"l", -8}}};
  const std::string schema = serialise_schema(Root<Sample>::type());
  const std::string two = encode(full) + encode(Sample());
  const std::string earlier = encode(Earlier{{{1, {2, "y"}}}, "a"});
  const std::string strings = serialise_schema(Root<std::string>::type());

  std::vector<std::string> all = {Input::of({0, 0, 0, 200}, {"", schema, two, encode(full)})};
  for (const int steps : {0, 1, 2, 3, 4, 5}) {
    all.push_back(Input::of({0, 1, steps % 3, steps, 0, 0, 40, 1}, {"", schema, two, two}));
  }
  for (const int by_command : {0, 1}) {
    all.push_back(
        Input::of({0, by_command, 1, 0}, {"", serialise_schema(Root<Earlier>::type()), earlier}));
    // Each kind of damage, in a block's header and in its payload, forged or not.
    for (char kind = 0; kind < 4; ++kind) {
      for (const char offset : {57, 90}) {
        all.push_back(Input::of({kind % 2, by_command, 0, 0},
                                {std::string{kind, 0, offset, 1}, strings, "\1a\2bc", "\1d"}));
      }
    }
  }
  return all;
}

std::vector<std::string_view> words() {
  return {kBlockMagic,     "\4name",   "\6inners",
          "\x0d\x11\1\1a", "\x10\x0c", "\x0e\2",
          "\x0f\x0f",      "\xf0\x7f", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\1"};
}

void check(Input& input) {
  const bool is_forged = input.flag();
  const std::string_view edits = input.piece();
  const RecordFile built = build_file(input);
  std::string bytes = damaged(built.bytes, edits);
  if (is_forged) forge_checksums(bytes);

  const MemoryFile file(bytes);
  // With a schema that is none, any type will do to be refused.
  const Type type = built.type.value_or(Type{Kind::string});
  const Reading strict = read(file, type);
  if (input.flag()) return check_command(input, built, bytes, strict);

  check_typed_reader(file);
  if (!built.type) return;
  const Reading recovered = read(file, type, {.recover = true});
  const bool has_loss = recovered.error || !recovered.losses.empty();
  // An end mark with a forged offset passes for one that has moved, and no record is lost by that.
  expect(strict.error.has_value() == has_loss || (is_forged && !has_loss),
         "recovery reports a loss just where strict reading fails");
  expect(is_among(strict.records, recovered.records), "recovery finds no fewer records");
  if (!is_forged) {
    check_against_written(built, bytes, strict, recovered);
    check_appending(file, built, recovered);
  }

  const std::size_t high = input.byte();
  const std::size_t middle = (high << 8 | input.byte()) % (bytes.size() + 1);
  check_ranges(file, type, strict, false, middle);
  check_ranges(file, type, recovered, true, middle);
}

}  // namespace linemill::fuzz
