#pragma once

#include <linemill/job.hpp>
#include <memory>
#include <span>
#include <string_view>

#include "base/budget.hpp"
#include "base/gate.hpp"
#include "format/batch.hpp"

namespace linemill {

// A Step at work. Each worker has its own fork, so a stage can keep scratch space in its members;
// what the forks share must be constant, or touched only during a turn at a Turnstile.
class Stage {
 public:
  virtual ~Stage() = default;

  // Called on the original, which is never applied, from many threads at once.
  virtual std::unique_ptr<Stage> fork() const = 0;

  // Called for every batch, empty ones included.
  virtual void apply(Batch& batch) = 0;

  // Whether it takes turns, and so has to run in the process that sees all the batches.
  virtual bool is_ordered() const { return false; }

  // A stage with a state adds it to each batch's snapshot, in its turn. This takes such a state off
  // the front of `states`, if any is left. Called on the original, before the first fork.
  virtual void restore(std::span<const std::string>& /*states*/) {}

  // For a stage that gives its result in pieces: whether one is left, and the next, in an empty
  // batch.
  virtual bool has_more() const { return false; }
  virtual void next_piece(Batch& /*batch*/) {}
};

inline const std::string& take_first(std::span<const std::string>& states) {
  return std::exchange(states, states.subspan(1)).front();
}

// What a stage may use. All of it outlives the stage.
struct StageContext {
  const TextOptions& text;
  Gate& gate;
  Budget& budget;
};

// A built-in step: its option, its help, and how to set it up.
struct StepKind {
  // What the step looks at. Those on text can follow --in, and see headers and comments too.
  enum class Scope { records, text_filter, text_rewrite, fields };

  // What it has to know of earlier records, which decides if a job can be shared out or resumed.
  enum class Needs {
    nothing,
    their_number,
    their_number_if_seeded,
    their_keys,
  };

  std::string_view name;
  std::string_view arguments;  // one word for each, as --help shows them
  std::string_view help;
  // The step has the right number of arguments. If they are wrong, throws a usage Error, which the
  // caller prefixes with the step as it was written.
  std::unique_ptr<Stage> (*make)(const Step& step, const StageContext& context);
  Scope scope = Scope::records;
  Needs needs = Needs::nothing;
  // Whether setting it up can take longer than a small file does.
  bool is_slow_to_make = false;
  // For a step whose result sums up all records: what a shard runs instead, and what adds up the
  // shards' results. Both take the step's arguments.
  const StepKind* in_shard = nullptr;
  const StepKind* in_merge = nullptr;

  std::size_t argument_count() const;
  // A FILE is always the last argument.
  bool takes_file() const { return arguments.ends_with("FILE"); }
  bool is_on_text() const { return scope == Scope::text_filter || scope == Scope::text_rewrite; }
};

}  // namespace linemill
