// simdjson's On-Demand parser checks only what it is asked for, so the walk here visits every
// value. Its DOM would check all, but keeps no written text and refuses numbers beyond 64 bits.

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "base/error.hpp"
#include "table/escapes.hpp"
#include "table/json.hpp"
#include "table/json_paths.hpp"

namespace linemill {
namespace {

namespace ondemand = simdjson::ondemand;
using Node = JsonPaths::Node;

static_assert(kPadding >= simdjson::SIMDJSON_PADDING);

constexpr std::size_t kDeepest = 1000;

bool is_space(char byte) {
  return static_cast<unsigned char>(byte) <= ' ';
}

const char* before_spaces(const char* end) {
  while (is_space(end[-1])) --end;
  return end;
}

bool is_number(const char* at, const char* end) {
  const auto digits = [&] {
    const char* const first = at;
    while (at != end && *at >= '0' && *at <= '9') ++at;
    return at != first;
  };
  const auto take = [&](char a, char b) {
    return at != end && (*at == a || *at == b) && ++at != nullptr;
  };
  take('-', '-');
  if (!take('0', '0') && !digits()) return false;
  if (take('.', '.') && !digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!digits()) return false;
  }
  return at == end;
}

// Checks one record and tells `Visitor` of the members that the paths lead to.
//   found(node, depth, member_start, cell)
//   unwanted(key), for a key of the record itself that no path goes through
template <class Visitor>
class Walker {
 public:
  Walker(const JsonPaths& paths, Visitor& visitor, Budget& budget)
      : paths_(paths), visitor_(visitor), budget_(budget), key_(budget) {}
  ~Walker() { budget_.refund(charged_); }

  // Returns what is wrong with the record, if anything.
  std::string_view walk(std::string_view record) {
    if (record.size() > parser_.capacity()) make_room(record.size());
    const auto error =
        parser_.iterate(record.data(), record.size(), record.size() + kPadding).get(document_);
    if (error == simdjson::UTF8_ERROR) return "the record is not UTF-8; name its --encoding";
    has_escapes_ = record.find('\\') != std::string_view::npos;
    too_deep_ = false;
    ondemand::json_type type{};
    if (error == simdjson::SUCCESS && document_.type().get(type) == simdjson::SUCCESS) {
      is_object = type == ondemand::json_type::object;
      if (!is_object && type != ondemand::json_type::array)
        return "the record is not a JSON object";
      const Node* const root = &paths_.root();
      const bool valid =
          is_object ? walk_object(document_, root, 1) : walk_array(document_, root, 1);
      if (valid && document_.current_location().error() == simdjson::OUT_OF_BOUNDS) return {};
    }
    return too_deep_ ? "the record is nested more than 1000 deep" : "the record is not valid JSON";
  }

  bool is_object = false;

 private:
  void make_room(std::size_t size) {
    // The parser's index takes at most four bytes for each of the record's.
    size += size / 4;
    budget_.charge(4 * size);
    budget_.refund(std::exchange(charged_, 4 * size));
    if (parser_.allocate(size) != simdjson::SUCCESS) fail("the system has no memory left");
  }

  template <class Holder>
  bool walk_object(Holder& holder, const Node* node, std::size_t depth) {
    ondemand::object object;
    if (holder.get_object().get(object) != simdjson::SUCCESS) return false;
    std::size_t position = 0;
    for (auto member : object) {
      if (member.error() != simdjson::SUCCESS) return false;
      ondemand::field& field = member.value_unsafe();
      const char* const name = field.key().raw();
      const Node* child = nullptr;
      if (node != nullptr || has_escapes_) {
        const char* const colon = before_spaces(field.value().raw_json_token().data()) - 1;
        std::string_view key(name, before_spaces(colon) - 1 - name);
        if (has_escapes_) {
          if (!has_valid_json_escapes(key)) return false;
          key = Cell::of({name - 1, key.size() + 2}, Cell::json_string).value(key_);
        }
        if (node != nullptr) child = paths_.follow(*node, key, position++);
        if (child == nullptr && depth == 1) visitor_.unwanted(key);
      }
      if (!walk_value(field.value(), child, name - 1, depth)) return false;
    }
    return true;
  }

  template <class Holder>
  bool walk_array(Holder& holder, const Node* node, std::size_t depth) {
    ondemand::array array;
    if (holder.get_array().get(array) != simdjson::SUCCESS) return false;
    std::size_t position = 0;
    for (auto element : array) {
      if (element.error() != simdjson::SUCCESS) return false;
      const Node* child = nullptr;
      if (node != nullptr) {
        char digits[20];
        const char* const end = std::to_chars(digits, std::end(digits), position).ptr;
        child = paths_.follow(*node, {digits, static_cast<std::size_t>(end - digits)}, position);
        ++position;
      }
      ondemand::value& value = element.value_unsafe();
      if (!walk_value(value, child, value.raw_json_token().data(), depth)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] bool walk_value(ondemand::value& value, const Node* node,
                                         const char* member, std::size_t depth) {
    // From the value's first byte up to the next token.
    const std::string_view token = value.raw_json_token();
    const char* const start = token.data();
    const char* end = start + token.size();
    Cell::Kind kind = Cell::json_literal;
    if (*start == '"') {
      if (value.get_raw_json_string().error() != simdjson::SUCCESS) return false;
      if (has_escapes_ && !has_valid_json_escapes(token)) return false;
      kind = Cell::json_string;
    } else if (*start == '{' || *start == '[') {
      if (!walk_nested(value, *start == '{', node, depth + 1)) return false;
      if (document_.current_location().get(end) != simdjson::SUCCESS) return false;
    } else if (token.empty()) {
      return false;
    } else if (const std::string_view word(start, before_spaces(end) - start); word == "null") {
      kind = Cell::json_null;
    } else if (!is_number(start, start + word.size()) && word != "true" && word != "false") {
      return false;
    }
    if (node != nullptr && !node->fields.empty()) {
      const auto size = static_cast<std::size_t>(before_spaces(end) - start);
      visitor_.found(*node, depth, member, Cell::of({start, size}, kind));
    }
    return true;
  }

  [[gnu::noinline]] bool walk_nested(ondemand::value& value, bool object, const Node* node,
                                     std::size_t depth) {
    too_deep_ = depth > kDeepest;
    if (too_deep_) return false;
    if (node != nullptr && node->is_leaf()) node = nullptr;
    return object ? walk_object(value, node, depth) : walk_array(value, node, depth);
  }

  const JsonPaths& paths_;
  Visitor& visitor_;
  Budget& budget_;
  std::size_t charged_ = 0;
  ondemand::parser parser_;
  ondemand::document document_;
  Buffer<char> key_;
  bool has_escapes_ = false;
  bool too_deep_ = false;
};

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
  void found(const Node& node, std::size_t depth, const char* member, const Cell& cell) {
    for (const std::uint32_t field : node.fields) {
      if (depth > depths_[field]) continue;
      depths_[field] = depth;
      if (selection_.invert) {
        members_.push_back({member, cell.data + cell.size, field, depth});
      } else {
        row_[field] = cell;
      }
    }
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

  void on_start() override {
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
    new_key_.reset();
    if (const std::string_view fault = walker_.walk(record); !fault.empty()) {
      batch_->reject(index, fault);
      if (!selection_.invert) std::fill_n(row_, depths_.size(), Cell::absent(Cell::missing));
    } else if (selection_.is_all && !walker_.is_object) {
      batch_->reject(index, "the record is not a JSON object");
    } else if (new_key_) {
      batch_->reject(index,
                     fmt::format("the first record had no key '{}'; name the columns with --fields",
                                 *new_key_));
    } else {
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

  std::size_t size_ = 0;  // of cells_
  Cell* row_ = nullptr;
  std::vector<std::uint32_t> depths_;
  std::vector<Member> members_;
  std::optional<std::string> new_key_;
  std::size_t first_sighting_ = 0;
  std::size_t unseen_ = 0;
};

struct KeyCollector {
  void found(const Node& /*node*/, std::size_t /*depth*/, const char* /*member*/,
             const Cell& /*cell*/) {}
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
  if (!walker.walk(record).empty() || !walker.is_object) return std::nullopt;
  return collector.keys;
}

}  // namespace linemill
