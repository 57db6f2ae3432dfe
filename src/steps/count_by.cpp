// --count-by.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "steps/keys.hpp"
#include "steps/table_stage.hpp"
#include "table/projection.hpp"

namespace linemill {
namespace {

// The keys, most frequent first. Only as much is sorted as is asked for, since --head often
// follows.
class Ranking {
 public:
  struct Entry {
    std::uint64_t count;
    std::uint64_t prefix;  // of the key, so that most comparisons need not look it up
    KeySet::Id id;
    std::uint32_t set;
  };

  Ranking(KnownKeys& known, Budget& budget) : known_(known), size_(known.size), entries_(budget) {
    for (KnownKeys::Set& set : known.sets) set.keys.drop_index();
    Entry* entry = entries_.reserve(size_);
    for (std::uint32_t i = 0; i < KnownKeys::kSets; ++i) {
      KnownKeys::Set& set = known.sets[i];
      for (KeySet::Id id = 0; id < set.keys.size(); ++id) {
        std::uint64_t prefix = 0;
        set.keys.key(id).copy(reinterpret_cast<char*>(&prefix), sizeof prefix);
        *entry++ = {set.counts[id], __builtin_bswap64(prefix), id, i};
      }
      set.counts.release();
    }
  }

  std::size_t size() const { return size_; }
  std::string_view key(const Entry& entry) const {
    return known_.sets[entry.set].keys.key(entry.id);
  }

  const Entry& unsorted(std::size_t index) const { return entries_[index]; }

  const Entry& operator[](std::size_t rank) {
    if (rank == sorted_) sort_more();
    return entries_[rank];
  }

  static constexpr std::size_t kFirstPiece = 1024;

 private:
  void sort_more() {
    const auto before = [&](const Entry& a, const Entry& b) {
      if (a.count != b.count) return a.count > b.count;
      return a.prefix != b.prefix ? a.prefix < b.prefix : key(a) < key(b);
    };
    Entry* const first = entries_.data() + sorted_;
    sorted_ = sorted_ == 0 ? std::min(kFirstPiece, size()) : size();
    std::nth_element(first, entries_.data() + sorted_, entries_.data() + size(), before);
    std::sort(first, entries_.data() + sorted_, before);
  }

  const KnownKeys& known_;
  std::size_t size_;
  Buffer<Entry> entries_;
  std::size_t sorted_ = 0;
};

// Counted rows on their way to a RowWriter: each cell is its kind, its size and its value.
class PackedRows final : public RowReader {
 public:
  using RowReader::RowReader;

  static std::size_t pack(Batch& batch, std::size_t at, std::string_view value, Cell::Kind kind) {
    const auto size = static_cast<std::uint32_t>(value.size());
    char* const out = batch.spare_text(at + kHead + size + 1, at) + at;
    out[0] = static_cast<char>(kind);
    std::memcpy(out + 1, &size, sizeof size);
    return at + kHead + value.copy(out + kHead, size);
  }

 private:
  static constexpr std::size_t kHead = 1 + sizeof(std::uint32_t);

  std::size_t read(std::size_t first, std::size_t /*most*/) override {
    std::uint32_t count = 0;
    for (std::string_view rest = lines_.content(first); !rest.empty(); ++count) {
      std::uint32_t size = 0;
      std::memcpy(&size, rest.data() + 1, sizeof size);
      cells_.reserve(count + 1, count)[count] =
          Cell::of(rest.substr(kHead, size), static_cast<Cell::Kind>(rest[0]));
      rest.remove_prefix(kHead + size);
    }
    bounds_[1] = count;
    return 1;
  }
};

// A shard gives its keys and counts as they are, in any order, and the merge adds those up.
enum class Role { whole, in_shard, in_merge };

class CountBy final : public TableStage {
 public:
  CountBy(Role role, FieldList fields, std::shared_ptr<KnownKeys> known,
          const StageContext& context)
      : role_(role),
        fields_(std::move(fields)),
        known_(std::move(known)),
        context_(context),
        keys_(context.budget),
        rows_(context.budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<CountBy>(role_, fields_, known_, context_);
  }
  bool is_ordered() const override { return true; }
  bool has_more() const override { return ranking_ && written_ < ranking_->size(); }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    const Selection selection = fields_.select(layout);
    keys_.use_fields(layout, selection);
    if (role_ == Role::in_shard) return std::nullopt;
    std::vector<std::string> columns = selection.names;
    if (row_format(layout).has_paths() && std::ranges::count(columns, "count") > 0) {
      fail_usage("the key 'count' would hide the count in JSON; convert it with --to csv first");
    }
    if (!columns.empty()) columns.emplace_back("count");
    const char eol = ending_byte(context_.text.eol);
    Layout counted =
        made_up_layout(layout, layout.format, std::move(columns), eol, context_.budget);
    row_format(layout).set_counted_types(counted, layout, selection);
    counted.input_name = "the result of --count-by";
    writer_ =
        row_format(counted).writer(counted, {.namesakes_agree = true, .eol = eol}, context_.budget);
    return counted;
  }

  void process(Batch& batch) override {
    role_ == Role::in_merge ? keys_.read_counted(batch) : keys_.read(batch);
    keys_.insert_into(*known_, batch, "count-by", true);
    batch.settle();
    batch.keep_first(0);
    batch.notes.asides.clear();
    // The header comes with the rows, so that a job that fails writes neither.
    layout_ = std::move(batch.layout);
    if (!batch.ends_well() || !layout_) return;
    ranking_.emplace(*known_, context_.budget);
    next_piece(batch);
  }

  // A piece at a time, so that the rows never take as much memory as the keys.
  void next_piece(Batch& batch) override {
    constexpr std::size_t kPieceBytes = 64 * 1024;
    Ranking& ranking = *ranking_;
    const std::size_t most = Ranking::kFirstPiece - written_ % Ranking::kFirstPiece;
    std::uint32_t* const stops = batch.spare_stops(most);
    batch.spare_text(0);
    std::size_t count = 0;
    for (std::size_t size = 0; count < most && written_ < ranking.size() && size < kPieceBytes;
         ++count) {
      stops[count] = size = role_ == Role::in_shard ? pack_key(batch, size) : pack_row(batch, size);
    }
    batch.assign_summary(count, has_more());
    batch.layout = layout_;
    if (role_ != Role::in_shard) writer_->write(batch, rows_);
  }

  // Each puts the next record at `at` in the spare text, and returns where it stops.
  std::size_t pack_row(Batch& batch, std::size_t at) {
    const Ranking::Entry& entry = (*ranking_)[written_++];
    keys_.decode(ranking_->key(entry), [&](std::string_view value, Cell::Kind kind) {
      at = PackedRows::pack(batch, at, value, kind);
    });
    const fmt::format_int digits(entry.count);
    return PackedRows::pack(batch, at, {digits.data(), digits.size()}, Cell::json_literal) + 1;
  }

  std::size_t pack_key(Batch& batch, std::size_t at) {
    const Ranking::Entry& entry = ranking_->unsorted(written_++);
    const std::string_view key = ranking_->key(entry);
    const std::size_t end = at + key.size() + BatchKeys::kCountSize;
    char* const text = batch.spare_text(end + 1, at);
    BatchKeys::pack_counted(key, entry.count, text + at);
    text[end] = batch.eol();
    return end + 1;
  }

  Role role_;
  FieldList fields_;
  std::shared_ptr<KnownKeys> known_;
  StageContext context_;
  BatchKeys keys_;
  PackedRows rows_;
  std::unique_ptr<RowWriter> writer_;

  // For the fork that gets the last batch.
  std::shared_ptr<const Layout> layout_;
  std::optional<Ranking> ranking_;
  std::size_t written_ = 0;
};

template <Role kRole>
std::unique_ptr<Stage> make_count_by(const Step& step, const StageContext& context) {
  return std::make_unique<CountBy>(kRole, FieldList(step.arguments[0]),
                                   std::make_shared<KnownKeys>(context), context);
}

constexpr auto kOnFields = StepKind::Scope::fields;
constexpr auto kNeedsKeys = StepKind::Needs::their_keys;
constexpr StepKind kInShard{"count-by in a shard",         "FIELDS",  "",
                            make_count_by<Role::in_shard>, kOnFields, kNeedsKeys};
constexpr StepKind kInMerge{"count-by in a merge",         "FIELDS",  "",
                            make_count_by<Role::in_merge>, kOnFields, kNeedsKeys};

}  // namespace

extern const StepKind kCountBy{"count-by",
                               "FIELDS",
                               "write each key and its count, most frequent first",
                               make_count_by<Role::whole>,
                               kOnFields,
                               kNeedsKeys,
                               false,
                               &kInShard,
                               &kInMerge};

}  // namespace linemill
