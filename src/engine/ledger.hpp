#pragma once

#include "engine/course.hpp"
#include "engine/rejects.hpp"
#include "engine/runtime.hpp"
#include "format/batch.hpp"

namespace linemill {

// What has to be known of all earlier batches before one is written: line numbers for errors and
// rejects, whether the header or an ending is due, and the totals.
class Ledger {
 public:
  // `rejects` may be null.
  Ledger(Runtime& runtime, const Course& course, RejectFile* rejects)
      : runtime_(runtime),
        course_(course),
        rejects_(rejects),
        order_(runtime.gate),
        account_(course.start.account.value_or(Account{})) {}

  // Takes a turn. If the batch ends the job, tells the runtime how.
  void enter(Batch& batch);

  // Once no batch is left.
  void add_totals(Stats& stats) const;

 private:
  void set_prefix(Batch& batch);
  void locate_rejects(Batch& batch) const;
  void write_rejects(Batch& batch);
  void save(Snapshot& snapshot);
  std::string name_line(const Batch& batch, std::uint64_t line) const;
  std::exception_ptr error_of(const Batch& batch) const;

  Runtime& runtime_;
  const Course& course_;
  RejectFile* rejects_;
  Turnstile order_;

  Account account_;
  Stats totals_;
};

}  // namespace linemill
