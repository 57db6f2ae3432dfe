#include "steps/plan.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "io/destination.hpp"
#include "io/key_label.hpp"
#include "os/machine.hpp"
#include "steps/list_file.hpp"
#include "table/conversion.hpp"
#include "table/formats.hpp"

namespace linemill {

extern const StepKind kFields;
extern const StepKind kIn;

namespace {

// Makes each --in a part of the step that follows it.
void fold_fields(std::vector<Step>& steps) {
  for (auto at = steps.begin(); at != steps.end(); ++at) {
    if (kind_of(*at) != &kIn || at->arguments.size() != 1) continue;
    const auto next = at + 1;
    if (next == steps.end() || kind_of(*next) == nullptr || !kind_of(*next)->is_on_text()) {
      fail_usage("{}: the next step must be one of --keep to --trim", as_written(*at));
    }
    next->field = std::move(at->arguments[0]);
    at = steps.erase(at);
  }
}

// Null unless the step takes a FILE.
const std::string* file_of(const Step& step) {
  const StepKind* const kind = kind_of(step);
  const bool has_file =
      kind != nullptr && kind->takes_file() && step.arguments.size() == kind->argument_count();
  return has_file ? &step.arguments.back() : nullptr;
}

// Appends the steps that --to, or the output's extension, implies.
void plan_conversion(const Job& job, std::vector<Step>& steps) {
  const auto to = job.to ? job.to : format_of_path(job.output);
  if (!to) return;
  const Conversion conversion{*to, job.to.has_value()};
  // Choosing and converting in one go spares a second reading of each record.
  const bool fuses = !steps.empty() && kind_of(steps.back()) == &kFields &&
                     steps.back().arguments.size() == 1 && !steps.back().arguments[0].empty() &&
                     conversion.can_choose_fields();
  std::string fields;
  if (fuses) {
    fields = std::move(steps.back().arguments[0]);
    steps.pop_back();
  } else if (conversion.needs_first_record(input_format(job))) {
    steps.push_back(step(std::string(kFindColumns.name), name_of(*to), conversion.how()));
  }
  steps.push_back(step(std::string(kTo.name), name_of(*to), conversion.how(), fields));
}

}  // namespace

bool reads_fields(const Job& job) {
  return job.to || !job.split_by.empty() || std::ranges::any_of(job.steps, [](const Step& step) {
           const StepKind* const kind = kind_of(step);
           return kind != nullptr ? kind->scope == StepKind::Scope::fields
                                  : !step.own_fields.empty();
         });
}

void read_lists(std::vector<Step>& steps, const Job& job, const ReadContext& context) {
  for (Step& each : steps) {
    const std::string* const file = file_of(each);
    if (file != nullptr && !each.list) each.list = read_list(*file, job, context);
  }
}

std::vector<Step> planned_steps(const Job& job, const ReadContext& context) {
  std::vector<Step> steps = job.steps;
  fold_fields(steps);
  read_lists(steps, job, context);
  const std::uint64_t seed = job.seed ? *job.seed : os::random_number();
  std::uint64_t samples = 0;
  for (Step& each : steps) {
    if (draws(each)) each.seed = nth_random(seed, samples++);
  }
  plan_conversion(job, steps);
  if (job.text.to_eol != ToEol::unchanged) steps.push_back(step(std::string(kToEol.name)));
  if (!job.split_by.empty()) {
    steps.push_back(step(std::string(kSplitKey.name), job.split_by,
                         std::to_string(room_for_label(job.output)), name_of(input_format(job))));
  }
  return steps;
}

bool takes_columns_from_first_record(const Job& job) {
  std::vector<Step> steps = job.steps;
  plan_conversion(job, steps);
  return steps.size() > 1 && kind_of(steps[steps.size() - 2]) == &kFindColumns;
}

std::vector<std::string> files_read_by(const Job& job) {
  std::vector<std::string> files = job.inputs;
  if (files.empty()) files.emplace_back("-");
  if (!job.processes.key_file.empty()) files.push_back(job.processes.key_file);
  for (const Step& step : job.steps) {
    if (const std::string* file = file_of(step)) files.push_back(*file);
  }
  return files;
}

std::vector<os::Status> statuses_of_files_read_by(const Job& job) {
  std::vector<os::Status> statuses;
  for (const std::string& path : files_read_by(job)) {
    if (const auto status = destination_status(path == "-" ? "/dev/stdin" : path))
      statuses.push_back(*status);
  }
  return statuses;
}

}  // namespace linemill
