#include "steps/text_scope.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "format/asides.hpp"
#include "format/rewrite.hpp"
#include "steps/table_stage.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

class OnAllRows final : public TableStage {
 public:
  OnAllRows(std::unique_ptr<Stage> inner, const StageContext& context)
      : inner_(std::move(inner)), context_(context), rows_(context.budget, context.text.eol) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<OnAllRows>(inner_->fork(), context_);
  }

 private:
  std::optional<Stop> rewrite(std::span<Aside> rows, char eol) {
    rows_.set_eol(eol);
    auto stop = rewrite_rows(rows, rows_, [&](Batch& batch) { inner_->apply(batch); });
    if (stop && stop->error) std::rethrow_exception(stop->error);
    return stop;
  }

  std::optional<Layout> bind(const Layout& layout, const Batch& batch) override {
    if (!row_format(layout).is_text()) {
      fail_usage(
          "rewriting text or endings would corrupt binary records; name a string field with --in, "
          "or convert with --to first");
    }
    if (layout.top.empty()) return std::nullopt;
    Layout changed = layout;
    if (const auto stop = rewrite(changed.top, batch.eol())) {
      fail("{}: line {}: {}", layout.input_name, layout.top[stop->place].place, stop->reason);
    }
    const std::string& header = changed.top.back().content;
    if (layout.has_header() && header != layout.top.back().content) {
      changed.columns = values_of(layout, header, context_.budget).value_or(std::vector{header});
      if (changed.columns.empty()) changed.columns = {""};
      changed.other_headers.clear();
    }
    return changed;
  }

  void process(Batch& batch) override {
    inner_->apply(batch);
    std::vector<Aside>& asides = batch.notes.asides;
    if (asides.empty()) return;
    if (auto stop = rewrite(asides, batch.eol())) {
      stop->place = asides[stop->place].place;
      batch.stop_at(std::move(*stop));
    }
  }

  std::unique_ptr<Stage> inner_;
  StageContext context_;
  Batch rows_;
};

class OnField final : public TableStage {
 public:
  OnField(FieldList field, std::unique_ptr<Stage> inner, bool rewrites, const StageContext& context)
      : field_(std::move(field)),
        inner_(std::move(inner)),
        rewrites_(rewrites),
        context_(context),
        values_(context.budget, context.text.eol),
        cells_(context.budget),
        kept_(context.budget),
        scratch_(context.budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<OnField>(field_, inner_->fork(), rewrites_, context_);
  }

 private:
  static constexpr std::size_t kLarge = 8 * kMiB;

  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    const Selection field = field_.select(layout);
    if (rewrites_) row_format(layout).require_text_field(layout, field);
    reader_ = row_format(layout).reader(layout, field, context_.budget);
    return std::nullopt;
  }

  void process(Batch& batch) override {
    take_values(batch);
    trim(batch);
    inner_->apply(values_);
    values_.settle();
    trim(batch);

    for (const Reject& reject : values_.notes.rejects) batch.reject(reject.place, reject.reason);
    if (auto stop = values_.stop()) {
      stop->place = stop->place < batch.size() ? batch.place_of(stop->place) : 0;
      batch.stop_at(std::move(*stop));
    }
    const std::size_t count = values_.size();
    std::uint32_t* const kept = kept_.reserve(count);
    for (std::size_t i = 0; i < count; ++i) kept[i] = values_.place_of(i);
    batch.keep_only(kept, count);
    if (rewrites_ && count > 0) put_values_back(batch);
    values_.recycle(kLarge);
  }

  // So that a long record is never held more than three times.
  void trim(Batch& batch) {
    batch.trim(kLarge);
    values_.trim(kLarge);
    trim_scratch();
  }

  void trim_scratch() {
    if (scratch_.capacity() > kLarge) scratch_.release();
  }

  // Makes the values the records of a batch of their own, with one for each record.
  void take_values(Batch& batch) {
    const std::size_t count = batch.size();
    values_.recycle(kLarge);
    values_.collects_rejects = true;
    Cell* const cells = cells_.reserve(count);
    std::uint32_t* const stops = values_.spare_stops(count);
    std::size_t size = 0;
    values_.spare_text(batch.lines().text_size + count);
    if (count > 0) reader_->start(batch);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view value = (cells[i] = reader_->row(i)[0]).value(scratch_);
      char* const out = values_.spare_text(size + value.size() + 1, size) + size;
      copy_padded(out, value);
      out[value.size()] = values_.eol();
      stops[i] = size += value.size() + 1;
    }
    values_.adopt_spare_records(count);
  }

  void put_values_back(Batch& batch) {
    const Layout& layout = input_layout();
    const RowFormat& format = row_format(layout);
    const Lines values = values_.lines();
    rewrite_each(batch, [&](std::size_t index, std::string_view record, LineWriter& out) {
      const Cell& cell = cells_[kept_[index]];
      const std::string_view value = values.content(index);
      const bool is_same = value == cell.value(scratch_);
      trim_scratch();
      if (is_same) return out.append(record);
      const std::string_view fault =
          format.replace_cell(layout, record, cell, value, batch.eol(), out);
      if (!fault.empty()) batch.reject(index, fault);
    });
  }

  FieldList field_;
  std::unique_ptr<Stage> inner_;
  bool rewrites_;
  StageContext context_;
  std::unique_ptr<RowReader> reader_;
  Batch values_;
  Buffer<Cell> cells_;
  Buffer<std::uint32_t> kept_;
  Buffer<char> scratch_;
};

}  // namespace

std::unique_ptr<Stage> on_all_rows(std::unique_ptr<Stage> stage, const StageContext& context) {
  return std::make_unique<OnAllRows>(std::move(stage), context);
}

std::unique_ptr<Stage> on_field(std::string_view field, std::unique_ptr<Stage> stage, bool rewrites,
                                const StageContext& context) {
  return std::make_unique<OnField>(FieldList::of_one(field), std::move(stage), rewrites, context);
}

// The plan folds it into the step that follows, so it is never made.
extern const StepKind kIn{"in", "FIELD", "the next step works on this field's value", nullptr,
                          StepKind::Scope::fields};

}  // namespace linemill
