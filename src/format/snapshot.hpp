#pragma once

#include <compare>
#include <cstdint>
#include <linemill/encoding.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Checkpoints store these, so a change to one needs a new format version and a migration.
namespace linemill {

// A point between two records of a job. The offset is in the text as decompressed and decoded, and
// 0 is before the input's top.
struct Place {
  std::uint64_t input = 0;
  std::uint64_t offset = 0;

  friend bool operator==(const Place&, const Place&) = default;
  friend bool operator<(const Place& a, const Place& b) {
    return std::pair(a.input, a.offset) < std::pair(b.input, b.offset);
  }
};
LINEMILL_RECORD(Place, input, offset);

// What the Ledger carries from batch to batch.
struct Account {
  std::uint64_t lines = 0;         // of the current input
  bool counts_from_share = false;  // and not from the input's start, which a shard has not read
  bool preamble_written = false;
  std::string owed_ending;
  std::uint64_t rejected = 0;
  std::uint64_t rejects_size = 0;
  std::map<std::string, bool> keys_seen;
};
LINEMILL_RECORD(Account, lines, counts_from_share, preamble_written, owed_ending, rejected,
                rejects_size, keys_seen);

// All that a job needs to go on after a batch. It travels with that batch, and each part of the
// pipeline adds its state during the batch's turn, so no part has to stop for another.
struct Snapshot {
  Place next;
  std::vector<std::string> stages;  // one for each stage that has a state, in their order
  std::optional<Account> account;
  std::string sink;
};
LINEMILL_RECORD(Snapshot, next, stages, account, sink);

}  // namespace linemill
