#include "steps/key_set.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {

KeySet::Hash KeySet::hash(std::string_view key) {
  return static_cast<Hash>(XXH3_64bits(key.data(), key.size()));
}

KeySet::KeySet(Budget& budget) : slots_(budget), bounds_(budget), bytes_(budget) {
  slots_.reserve(slot_count_ * sizeof(Slot));
  bounds_.reserve(sizeof(std::uint64_t));
  bytes_.reserve(kPadding);
}

KeySet::Id KeySet::add(std::string_view added, Hash hashed, Slot* slot) {
  // At this load the old and the new table together take 31 bytes a key.
  if (size_ >= slot_count_ / 32 * 25) {
    double_slots();
    slot = probe(hashed, [](Slot) { return false; });
  }
  const std::uint64_t start = bounds()[size_];
  bounds_.reserve((size_ + 2) * sizeof(std::uint64_t));
  bytes_.reserve(start + added.size() + kPadding);
  added.copy(bytes_.as<char>() + start, added.size());
  bounds_.as<std::uint64_t>()[++size_] = start + added.size();
  *slot = {hashed, static_cast<std::uint32_t>(size_)};
  return slot->id();
}

void KeySet::double_slots() {
  if (slot_count_ >> 32 != 0) fail("a step cannot hold more than {} distinct keys", size_);
  Region old(slots_.budget());
  old.reserve(2 * slot_count_ * sizeof(Slot));
  old.swap(slots_);
  slot_count_ *= 2;
  for (const Slot slot : std::span(old.as<Slot>(), slot_count_ / 2)) {
    if (!slot.is_free()) *probe(slot.hash, [](Slot) { return false; }) = slot;
  }
}

// Finding a key takes three loads, each of which needs the one before: its slot, its bounds and its
// bytes. Each is started for a whole group before any is waited for.
void KeySet::prefetch(std::span<const Hash> upcoming) const {
  constexpr std::size_t kKeysThatStayCached = 2048;
  if (size_ < kKeysThatStayCached) return;
  const std::size_t count = std::min(kGroup, upcoming.size());
  for (const Hash later : upcoming.subspan(count, std::min(kGroup, upcoming.size() - count))) {
    __builtin_prefetch(slots_.as<Slot>() + home_of(later));
  }
  Id ids[kGroup];
  std::size_t known = 0;
  for (const Hash hashed : upcoming.first(count)) {
    const Slot found = *probe(hashed, [&](Slot slot) { return slot.hash == hashed; });
    if (!found.is_free()) __builtin_prefetch(bounds() + (ids[known++] = found.id()));
  }
  for (const Id id : std::span(ids, known)) {
    const std::string_view bytes = key(id);
    __builtin_prefetch(bytes.data());
    __builtin_prefetch(bytes.data() + bytes.size() / 2);
    __builtin_prefetch(bytes.data() + bytes.size());
  }
}

void KeySet::Region::swap(Region& other) noexcept {
  std::swap(pages_, other.pages_);
  std::swap(charged_, other.charged_);
}

void KeySet::Region::grow(std::size_t size) {
  constexpr std::size_t kStep = 4 * kKiB;
  const std::size_t more = (size - charged_ + kStep - 1) / kStep * kStep;
  // The workers' buffers still need to grow a little. Were they the ones to run out, the message
  // could not say which step had taken the memory.
  budget_.charge(more, budget_.limit() / 16);
  try {
    if (charged_ + more > pages_.size()) pages_.grow(std::bit_ceil(charged_ + more));
  } catch (...) {
    budget_.refund(more);
    throw;
  }
  charged_ += more;
}

}  // namespace linemill
