#pragma once

#include <linemill/job.hpp>
#include <memory>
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

  // For a stage that gives its result in pieces: whether one is left, and the next, in an empty
  // batch.
  virtual bool has_more() const { return false; }
  virtual void resume(Batch& /*batch*/) {}
};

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

  std::string_view name;
  std::string_view arguments;  // one word for each, as --help shows them
  std::string_view help;
  // The step has the right number of arguments. If they are wrong, throws a usage Error, which the
  // caller prefixes with the step as it was written.
  std::unique_ptr<Stage> (*make)(const Step& step, const StageContext& context);
  Scope scope = Scope::records;

  std::size_t argument_count() const;
};

}  // namespace linemill
