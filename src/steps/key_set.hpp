#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/budget.hpp"
#include "os/pages.hpp"

namespace linemill {

// An exact set of byte strings, numbered 0, 1, 2... in the order of their insertion. It takes at
// most the keys' bytes and 40 more for each, also while it grows, and charges that to a Budget.
// Const members may be called from many threads at once.
class KeySet {
 public:
  using Id = std::uint32_t;
  using Hash = std::uint32_t;

  struct Entry {
    Id id;
    bool is_new;
  };

  // Needs no set, so that workers can hash their keys before they take a turn.
  static Hash hash(std::string_view key);

  explicit KeySet(Budget& budget);

  std::size_t size() const { return size_; }
  // Padded, and valid until the next insertion.
  std::string_view key(Id id) const {
    return {bytes_.as<char>() + bounds()[id], bounds()[id + 1] - bounds()[id]};
  }

  std::optional<Id> find(std::string_view wanted, Hash hashed) const {
    const Slot slot = *slot_for(wanted, hashed);
    return slot.is_free() ? std::nullopt : std::optional(slot.id());
  }

  // Throws an Error, and leaves the set as it was, if there is no memory for a new key.
  Entry insert(std::string_view wanted, Hash hashed) {
    Slot* const slot = slot_for(wanted, hashed);
    return slot->is_free() ? Entry{add(wanted, hashed, slot), true} : Entry{slot->id(), false};
  }

  // Frees what only find() and insert() need. Neither may be called afterwards.
  void drop_index() {
    Region none(slots_.budget());
    slots_.swap(none);
  }

  // Calls `visit(i)` for each index of `hashes` in order, once the memory that find() or insert()
  // will need for that hash is on its way. In a large set that is several times faster than a loop.
  template <class Visit>
  void for_each_prefetched(std::span<const Hash> hashes, Visit visit) const {
    for (std::size_t from = 0; from < hashes.size(); from += kGroup) {
      prefetch(hashes.subspan(from));
      for (std::size_t i = from; i < std::min(from + kGroup, hashes.size()); ++i) visit(i);
    }
  }

 private:
  static constexpr std::size_t kGroup = 32;

  // A slot's home is the top bits of its hash, so the table doubles in one sequential pass that
  // reads no key.
  struct Slot {
    Hash hash;
    std::uint32_t id_plus_one;

    bool is_free() const { return id_plus_one == 0; }
    Id id() const { return id_plus_one - 1; }
  };

  // Pages of which the part in use is charged.
  class Region {
   public:
    explicit Region(Budget& budget) : budget_(budget) {}
    ~Region() { budget_.refund(charged_); }

    template <class T>
    T* as() const {
      return static_cast<T*>(pages_.data());
    }
    void reserve(std::size_t size) {
      if (size > charged_) grow(size);
    }
    void swap(Region& other) noexcept;
    Budget& budget() const { return budget_; }

   private:
    void grow(std::size_t size);

    Budget& budget_;
    os::Pages pages_;
    std::size_t charged_ = 0;
  };

  const std::uint64_t* bounds() const { return bounds_.as<std::uint64_t>(); }
  std::size_t home_of(Hash hashed) const { return hashed * slot_count_ >> 32; }

  // The first slot from the hash's home on that is free or that `accept` takes.
  template <class Accept>
  Slot* probe(Hash hashed, Accept accept) const {
    Slot* const slots = slots_.as<Slot>();
    std::size_t at = home_of(hashed);
    while (!slots[at].is_free() && !accept(slots[at])) at = (at + 1) & (slot_count_ - 1);
    return slots + at;
  }

  Slot* slot_for(std::string_view wanted, Hash hashed) const {
    return probe(hashed,
                 [&](Slot slot) { return slot.hash == hashed && key(slot.id()) == wanted; });
  }

  Id add(std::string_view added, Hash hashed, Slot* slot);
  void double_slots();
  void prefetch(std::span<const Hash> upcoming) const;

  Region slots_;
  Region bounds_;  // a zero, then where each key stops
  Region bytes_;
  std::uint64_t slot_count_ = 64;
  std::size_t size_ = 0;
};

}  // namespace linemill
