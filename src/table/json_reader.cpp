#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "simd/utf8.hpp"
#include "table/json.hpp"
#include "table/json_shape.hpp"
#include "table/json_walker.hpp"

namespace linemill {
namespace {

using namespace json;
using Node = JsonPaths::Node;

const char* before_spaces(const char* end) {
  while (is_space(end[-1])) --end;
  return end;
}

class JsonReader final : public RowReader {
 public:
  JsonReader(const Selection& selection, Budget& budget)
      : RowReader(budget),
        selection_(selection),
        paths_(selection.names, selection.is_all),
        walker_(paths_, *this, budget),
        depths_(selection.names.size()) {}

  // Where a path can be read in two ways, the one through fewer objects wins: a key that has a dot.
  // Of equal keys, the last wins.
  void found(const Node& node, std::size_t depth, const char* member, std::string_view value) {
    if (learning_) findings_.push_back({&node, depth, member, value});
    for (const std::uint32_t field : node.fields) {
      if (depth > depths_[field]) continue;
      depths_[field] = depth;
      if (selection_.invert) {
        members_.push_back({member, value.data() + value.size(), field, depth});
      } else {
        row_[field] = cell_of(value);
      }
    }
  }

  void scalar(std::string_view token) {
    if (learning_) scalars_.push_back(token);
  }

  void unwanted(std::string_view key) {
    if (selection_.is_all && !new_key_) new_key_ = key;
  }

 private:
  static constexpr std::uint32_t kNotFound = kDeepest + 1;

  struct Member {
    const char* start;
    const char* end;
    std::uint32_t field;
    std::size_t depth;
  };

  struct Finding {
    const Node* node;
    std::size_t depth;
    const char* member;
    std::string_view value;
  };

  // A shape, and what the walk found in the record that had it.
  struct Known {
    struct Place {
      const Node* node;
      std::size_t depth;
      JsonShape::Point member, start, end;
    };
    JsonShape shape;
    std::vector<Place> places;
  };

  // Trying a shape costs a point and a match earns several, so that a file whose records all differ
  // soon goes straight to the parser, and tries again only now and then.
  bool recall(std::string_view record) {
    constexpr int kMatch = 8;
    constexpr int kMostCredit = 256;
    for (std::size_t i = 0; i < known_.size() && credit_ > 0; ++i, --credit_) {
      if (!known_[i]->shape.matches(record)) continue;
      const JsonShape& shape = known_[i]->shape;
      for (const Known::Place& place : known_[i]->places) {
        found(*place.node, place.depth, shape.at(place.member),
              {shape.at(place.start), shape.at(place.end)});
      }
      if (i > 0) std::swap(known_[i], known_[i - 1]);
      credit_ = std::min(credit_ + kMatch, kMostCredit);
      return true;
    }
    return false;
  }

  void learn(std::string_view record) {
    constexpr std::size_t kMostShapes = 8;
    if (known_.size() < kMostShapes) known_.push_back(std::make_unique<Known>());
    auto& [shape, places] = *known_.back();
    shape.learn(record, scalars_);
    places.clear();
    for (const auto& [node, depth, member, value] : findings_) {
      places.push_back({node, depth, shape.point_of(member), shape.point_of(value.data()),
                        shape.point_of(value.data() + value.size())});
    }
    --credit_;
  }

  void on_start() override {
    constexpr int kCreditForABatch = 64;
    // Asking the batch would join its records, and so move them.
    const std::string_view text(lines_.text, lines_.text_size);
    is_utf8_ = simd::is_ascii(text) || simd::is_utf8(text);
    credit_ = is_utf8_ ? kCreditForABatch : 0;
    std::vector<Sighting>& sightings = batch_->notes.sightings;
    first_sighting_ = sightings.size();
    unseen_ = selection_.is_all || lines_.count == 0 ? 0 : selection_.names.size();
    for (std::size_t i = 0; i < unseen_; ++i) sightings.push_back({selection_.names[i], false});
  }

  std::size_t read(std::size_t first, std::size_t most) override {
    std::size_t row = 0;
    for (size_ = 0; row < most && size_ < kUsualCells; bounds_[++row] = size_) {
      const std::string_view record = lines_.content(first + row);
      if (!selection_.invert) {
        row_ = add_cells(depths_.size());
        std::fill_n(row_, depths_.size(), Cell::absent(Cell::missing));
      }
      rejected_[row] = parse(first + row, record) ? 0 : 1;
      if (selection_.invert) add_remainder(record, rejected_[row] == 0);
      if (unseen_ > 0) note_sightings();
    }
    return row;
  }

  Cell* add_cells(std::size_t count) {
    Cell* const added = cells_.reserve(size_ + count, size_) + size_;
    size_ += count;
    return added;
  }

  bool parse(std::size_t index, std::string_view record) {
    std::fill(depths_.begin(), depths_.end(), kNotFound);
    members_.clear();
    if (recall(record)) return true;

    constexpr std::size_t kLongestLearnt = 256 * 1024;
    new_key_.reset();
    scalars_.clear();
    findings_.clear();
    learning_ = credit_ > 0 && record.size() <= kLongestLearnt;
    const std::string_view fault = walker_.walk(record, is_utf8_);
    const bool learns = std::exchange(learning_, false);
    if (!fault.empty()) {
      batch_->reject(index, fault);
      if (!selection_.invert) std::fill_n(row_, depths_.size(), Cell::absent(Cell::missing));
    } else if (selection_.is_all && !walker_.is_object) {
      batch_->reject(index, "the record is not a JSON object");
    } else if (new_key_) {
      batch_->reject(index,
                     fmt::format("the first record had no key '{}'; name the columns with --fields",
                                 *new_key_));
    } else {
      if (learns) learn(record);
      return true;
    }
    return false;
  }

  void note_sightings() {
    for (std::size_t i = 0; i < depths_.size(); ++i) {
      bool& seen = batch_->notes.sightings[first_sighting_ + i].seen;
      if (!seen && depths_[i] != kNotFound) --unseen_;
      seen = seen || depths_[i] != kNotFound;
    }
  }

  // A member goes with the comma before it or, if that is gone or there is none, the one after.
  void add_remainder(std::string_view record, bool valid) {
    if (!valid) return;
    std::sort(members_.begin(), members_.end(), [](auto& a, auto& b) { return a.start < b.start; });
    const char* kept = record.data();
    for (auto [start, end, field, depth] : members_) {
      if (start < kept || depth > depths_[field]) continue;
      if (const char* comma = before_spaces(start) - 1; *comma == ',' && comma >= kept) {
        start = comma;
      } else if (const char* next = std::find_if_not(end, record.end(), is_space); *next == ',') {
        end = std::find_if_not(next + 1, record.end(), is_space);
      }
      *add_cells(1) = Cell::of({kept, static_cast<std::size_t>(start - kept)});
      kept = end;
    }
    *add_cells(1) = Cell::of(record.substr(kept - record.data()));
  }

  Selection selection_;
  JsonPaths paths_;
  Walker<JsonReader> walker_;

  bool is_utf8_ = false;  // all of the batch
  std::size_t size_ = 0;  // of cells_
  Cell* row_ = nullptr;
  std::vector<std::uint32_t> depths_;
  std::vector<Member> members_;
  std::optional<std::string> new_key_;
  std::size_t first_sighting_ = 0;
  std::size_t unseen_ = 0;

  std::vector<std::unique_ptr<Known>> known_;  // the commonest first
  int credit_ = 0;
  bool learning_ = false;
  std::vector<std::string_view> scalars_;
  std::vector<Finding> findings_;
};

struct KeyCollector {
  void found(const Node& /*node*/, std::size_t /*depth*/, const char* /*member*/,
             std::string_view /*value*/) {}
  void scalar(std::string_view /*token*/) {}
  void unwanted(std::string_view key) {
    if (seen.emplace(key).second) keys.emplace_back(key);
  }

  std::unordered_set<std::string> seen;
  std::vector<std::string> keys;
};

}  // namespace

std::unique_ptr<RowReader> make_json_reader(const Selection& selection, Budget& budget) {
  return std::make_unique<JsonReader>(selection, budget);
}

std::optional<std::vector<std::string>> json_keys(std::string_view record, Budget& budget) {
  const JsonPaths no_paths({}, true);
  KeyCollector collector;
  Walker walker(no_paths, collector, budget);
  if (!walker.walk(record, false).empty() || !walker.is_object) return std::nullopt;
  return collector.keys;
}

}  // namespace linemill
