#include "steps/keys.hpp"

#include <cstring>
#include <linemill/encoding.hpp>
#include <numeric>

#include "base/error.hpp"
#include "table/escapes.hpp"

namespace linemill {
namespace {

// A field is its value, a NUL and one of these. A NUL in the value is followed by kEscape.
enum Tag : char { kText = 1, kLiteral, kNull, kEscape = '\xff' };

}  // namespace

BatchKeys::BatchKeys(Budget& budget)
    : budget_(budget),
      text_(budget),
      bounds_(budget),
      ending_sizes_(budget),
      hashes_(budget),
      scratch_(budget),
      new_(budget),
      indexes_(budget),
      sorted_hashes_(budget),
      ids_(budget) {}

void BatchKeys::use_fields(const Layout& layout, const Selection& selection) {
  const RowFormat& format = row_format(layout);
  reader_ = format.reader(layout, selection, budget_);
  is_bare_ = format.is_text() && !format.has_paths() && selection.is_fixed &&
             selection.indexes_for(0).size() == 1;
}

void BatchKeys::read(Batch& batch) {
  if (reader_ && batch.layout) {
    read_fields(batch);
  } else {
    keys_ = batch.lines();
  }
  sort_by_set();
}

void BatchKeys::pack_counted(std::string_view key, std::uint64_t count, char* out) {
  records::Codec<std::uint64_t>::write(out + key.copy(out, key.size()), count);
}

// The counts pass for a part of the endings.
void BatchKeys::read_counted(Batch& batch) {
  keys_ = batch.lines();
  std::uint8_t* const sizes = ending_sizes_.reserve(keys_.count);
  for (std::size_t i = 0; i < keys_.count; ++i) {
    if (keys_.content(i).size() < kCountSize) fail("a shard's key has no count");
    sizes[i] = keys_.ending_sizes[i] + kCountSize;
  }
  keys_.ending_sizes = sizes;
  has_counts_ = true;
  sort_by_set();
}

std::uint64_t BatchKeys::count_of(std::size_t index) const {
  return linemill::decode<std::uint64_t>(keys_.ending(index).substr(0, kCountSize));
}

void BatchKeys::sort_by_set() {
  KeySet::Hash* const hashes = hashes_.reserve(keys_.count);
  std::size_t next[KnownKeys::kSets] = {};
  for (std::size_t i = 0; i < keys_.count; ++i) {
    ++next[(hashes[i] = KeySet::hash(keys_.content(i))) % KnownKeys::kSets];
  }
  std::inclusive_scan(std::begin(next), std::end(next), set_stops_);
  std::exclusive_scan(std::begin(next), std::end(next), next, std::size_t{0});
  std::uint32_t* const indexes = indexes_.reserve(keys_.count);
  KeySet::Hash* const sorted = sorted_hashes_.reserve(keys_.count);
  for (std::size_t i = 0; i < keys_.count; ++i) {
    const std::size_t at = next[hashes[i] % KnownKeys::kSets]++;
    indexes[at] = i;
    sorted[at] = hashes[i];
  }
  ids_.reserve(keys_.count);
  std::memset(new_.reserve(keys_.count), 0, keys_.count);
}

void BatchKeys::insert_into(KnownKeys& known, Batch& batch, std::string_view step, bool counts) {
  std::size_t added = keys_.count;  // all before this index have been
  std::string cause;
  for (std::size_t i = 0; i < KnownKeys::kSets; ++i) {
    KnownKeys::Set& set = known.sets[i];
    std::size_t at = i == 0 ? 0 : set_stops_[i - 1];
    const auto turn = set.order.enter(batch.ticket);
    try {
      insert_into(set, at, set_stops_[i], counts);
    } catch (const Error& error) {
      added = std::min<std::size_t>(added, indexes_[at]);
      cause = error.what();
    }
    if (batch.stop() || !cause.empty()) known.gate.close_from(batch.ticket.sequence + 1);
    if (i + 1 == KnownKeys::kSets) known.size += std::count(new_.data(), new_.data() + added, 1);
  }
  if (cause.empty()) return;
  batch.stop_at({batch.place_of(added),
                 fmt::format("--{} stopped after {} distinct {}: {}", step, known.size,
                             reader_ ? "keys" : "records", cause),
                 {}});
}

// `at` is left at the key that could not be added, if any.
void BatchKeys::insert_into(KnownKeys::Set& set, std::size_t& at, std::size_t end, bool counts) {
  const std::size_t first = at;
  const KeySet::Hash* const hashes = sorted_hashes_.data() + first;
  set.keys.for_each_prefetched({hashes, end - first}, [&](std::size_t i) {
    const std::uint32_t index = indexes_[at = first + i];
    const auto [id, is_new] = set.keys.insert(keys_.content(index), hashes[i]);
    new_[index] = is_new ? 1 : 0;
    ids_[at] = id;
    if (counts && is_new) set.counts.reserve(id + 1, id)[id] = 0;
  });
  // In a loop of their own, these misses of the cache overlap.
  for (std::size_t i = first; counts && i < end; ++i) {
    set.counts[ids_[i]] += has_counts_ ? count_of(indexes_[i]) : 1;
  }
}

void BatchKeys::read_fields(Batch& batch) {
  const std::size_t records = batch.size();
  std::uint32_t* const bounds = bounds_.reserve(records + 1);
  std::size_t count = 0;
  std::size_t size = bounds[0] = 0;
  text_.reserve(0);
  reader_->start(batch);
  for (std::size_t i = 0; i < records; ++i) {
    const Row row = reader_->row(i);
    if (reader_->is_rejected(i)) continue;
    for (const Cell& cell : row) size = append(size, cell);
    if (size > kLargestBatch) fail("the keys of one block take more than 4 GiB");
    bounds[++count] = size;
  }
  // Without --rejects, that also drops all records after the first bad one.
  batch.settle();
  count = batch.size();
  std::memset(ending_sizes_.reserve(count), 0, count);
  keys_ = {text_.data(), size, bounds, bounds + 1, ending_sizes_.data(), count};
}

std::size_t BatchKeys::append(std::size_t size, const Cell& cell) {
  std::string_view value = cell.value(scratch_);
  for (;;) {
    const std::size_t plain = is_bare_ ? value.size() : find_special<false>(value, '\0', '\0');
    char* const out = text_.reserve(size + plain + 2, size) + size;
    copy_padded(out, value.substr(0, plain));
    if (is_bare_) return size + plain;
    const Tag tag = cell.is_null() ? kNull : cell.kind == Cell::json_literal ? kLiteral : kText;
    out[plain] = '\0';
    out[plain + 1] = plain == value.size() ? tag : kEscape;
    size += plain + 2;
    if (plain == value.size()) return size;
    value.remove_prefix(plain + 1);
  }
}

void BatchKeys::decode(std::string_view key,
                       const std::function<void(std::string_view, Cell::Kind)>& use) const {
  if (is_bare_) return use(key, Cell::text);
  for (std::string value; !key.empty();) {
    const std::size_t end = key.find('\0');
    if (end >= key.size() - 1) fail("a shard's key is malformed");
    const char tag = key[end + 1];
    value += key.substr(0, tag == kEscape ? end + 1 : end);
    key.remove_prefix(end + 2);
    if (tag == kEscape) continue;
    use(value, tag == kText ? Cell::text : tag == kLiteral ? Cell::json_literal : Cell::missing);
    value.clear();
  }
}

}  // namespace linemill
