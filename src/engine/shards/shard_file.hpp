#pragma once

#include <linemill/job.hpp>
#include <string>
#include <vector>

#include "engine/identity.hpp"
#include "format/snapshot.hpp"
#include "io/sealed.hpp"

// A shard's file is frames, each a batch as the shard's steps left it, then a sealed Manifest, and
// last the offset of that. Users keep these files, so a change to anything here needs a new format
// version and a migration.
namespace linemill {

inline constexpr Seal kShardSeal{"\x89LMS\r\n\x1a\n", 1, "shard", "run it again"};

// What BatchWire::pack_records() gave follows it: the head, then the bulk.
struct FrameHeader {
  static constexpr std::size_t kSize = 28;

  std::uint64_t offset = 0;  // in the file, so that no frame passes for another
  std::uint64_t head_size = 0;
  std::uint64_t bulk_size = 0;
  std::uint32_t checksum = 0;  // of the head and the bulk
};
LINEMILL_RECORD(FrameHeader, offset, head_size, bulk_size, checksum);

struct LaterStep {
  std::string name;
  std::vector<std::string> arguments;
  std::optional<std::string> list;
};
LINEMILL_RECORD(LaterStep, name, arguments, list);

// The part of a job that is left to the merge.
struct Sequel {
  std::vector<LaterStep> steps;  // from the first count on
  std::optional<std::uint64_t> seed;
  bool bytes = false;
  bool fixed_strings = false;
  bool ignore_case = false;
  Eol eol = Eol::lf;
  ToEol to_eol = ToEol::unchanged;
  Format format = Format::plain;
  std::string comment;
  std::optional<Format> to;
  std::string rejects;
};
LINEMILL_RECORD(Sequel, steps, seed, bytes, fixed_strings, ignore_case, eol, to_eol, format,
                comment, to, rejects);

// What all the shards of a job have in common.
struct ShardedJob {
  std::string digest;
  std::vector<Stamp> inputs;
  std::vector<std::string> paths;  // absolute, as the shard's own node saw them
  Sequel sequel;
};
LINEMILL_RECORD(ShardedJob, digest, inputs, paths, sequel);

struct Share {
  std::uint32_t number = 0;
  std::uint32_t count = 0;
  Place from;
  Place to;
  // Known at the end.
  std::uint64_t lines = 0;  // of the input in which it ends
  std::uint64_t rejected = 0;
  std::uint64_t frames_size = 0;
};
LINEMILL_RECORD(Share, number, count, from, to, lines, rejected, frames_size);

struct Manifest {
  // Throws an Error unless the file is a whole shard.
  static Manifest of(const os::File& file);
  // What follows the frames.
  std::string trailer() const;

  ShardedJob job;
  Share share;
  std::string layout;  // of all its batches, from BatchWire::pack_layout()
  std::uint8_t eol = 0;
};
LINEMILL_RECORD(Manifest, job, share, layout, eol);

}  // namespace linemill
