#include "table/json_paths.hpp"

namespace linemill {

JsonPaths::JsonPaths(const std::vector<std::string>& names, bool whole_keys) : nodes_(1) {
  for (std::uint32_t field = 0; field < names.size(); ++field) {
    const std::string_view path = names[field];
    Node* node = &nodes_.front();
    for (std::size_t at = 0; at <= path.size();) {
      const std::string_view part = whole_keys ? path : path.substr(at, path.find('.', at) - at);
      has_dots_ |= at > 0;
      at += part.size() + 1;
      if (!node->by_part.contains(part)) {
        Node& added = nodes_.emplace_back();
        added.part = part;
        node->children.push_back(&added);
        node->by_part[added.part] = &added;
        node->part_sizes |= std::uint64_t{1} << part.size() % 64;
      }
      node = node->by_part[part];
    }
    node->fields.push_back(field);
  }
}

const JsonPaths::Node* JsonPaths::follow_dots(const Node& from, std::string_view key) {
  for (const Node* node : from.children) {
    const std::size_t size = node->part.size();
    if (key.size() <= size || key[size] != '.' || !key.starts_with(node->part)) continue;
    const std::string_view rest = key.substr(size + 1);
    const Node* const whole = child(*node, rest, 0);
    return whole != nullptr ? whole : follow_dots(*node, rest);
  }
  return nullptr;
}

}  // namespace linemill
