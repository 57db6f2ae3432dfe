#pragma once

#include <map>

#include "engine/rejects.hpp"
#include "engine/runtime.hpp"
#include "format/batch.hpp"

namespace linemill {

// What has to be known of all earlier batches before one is written: line numbers for errors and
// rejects, whether the header or an ending is due, and the totals.
class Ledger {
 public:
  // `rejects` may be null.
  Ledger(Runtime& runtime, RejectFile* rejects)
      : runtime_(runtime), rejects_(rejects), order_(runtime.gate) {}

  // Takes a turn. If the batch ends the job, tells the runtime how.
  void enter(Batch& batch);

  // Once no batch is left.
  void add_totals(Stats& stats) const;

 private:
  void set_prefix(Batch& batch);
  void write_rejects(const Batch& batch);
  std::exception_ptr error_of(const Batch& batch) const;

  Runtime& runtime_;
  RejectFile* rejects_;
  Turnstile order_;

  std::uint64_t lines_before_ = 0;  // in the current input
  bool preamble_written_ = false;
  std::string_view owed_ending_;
  Stats totals_;
  std::map<std::string, bool> keys_seen_;
};

}  // namespace linemill
