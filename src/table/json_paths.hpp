#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "table/escapes.hpp"

namespace linemill {

// The paths that a job looks for, as a tree of their dot-separated parts. A key that has dots takes
// several steps down it at once.
class JsonPaths {
 public:
  struct Node {
    std::string part;
    std::vector<std::uint32_t> fields;  // the indexes of the paths that end here
    std::vector<Node*> children;
    std::unordered_map<std::string_view, Node*> by_part;
    std::uint64_t part_sizes = 0;  // a bit for each child's size, modulo 64

    bool is_leaf() const { return children.empty(); }
  };

  // With `whole_keys`, each name is one key and no path.
  JsonPaths(const std::vector<std::string>& names, bool whole_keys);

  const Node& root() const { return nodes_.front(); }

  // Null if no path goes through this key, which is padded. `position` is the key's in its object.
  const Node* follow(const Node& from, std::string_view key, std::size_t position) const {
    if (const Node* node = child(from, key, position)) return node;
    return has_dots_ && find_special<false>(key, '.', '.') < key.size() ? follow_dots(from, key)
                                                                        : nullptr;
  }

 private:
  static const Node* child(const Node& from, std::string_view part, std::size_t position) {
    if ((from.part_sizes >> part.size() % 64 & 1) == 0) return nullptr;
    if (from.children.size() <= 8) {
      for (const Node* node : from.children) {
        if (node->part == part) return node;
      }
      return nullptr;
    }
    // Wide records mostly keep their keys in one order.
    if (position < from.children.size() && from.children[position]->part == part) {
      return from.children[position];
    }
    const auto found = from.by_part.find(part);
    return found == from.by_part.end() ? nullptr : found->second;
  }

  static const Node* follow_dots(const Node& from, std::string_view key);

  std::deque<Node> nodes_;
  bool has_dots_ = false;
};

}  // namespace linemill
