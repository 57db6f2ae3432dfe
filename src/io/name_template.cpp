#include "io/name_template.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "os/paths.hpp"

namespace linemill {

NameTemplate::NameTemplate(const std::string& pattern, std::string_view option) {
  const std::size_t at = pattern.find("{}");
  if (at == std::string::npos || at != pattern.rfind("{}") ||
      pattern.find('/', at) != std::string::npos) {
    fail_usage("{} needs an output with one {{}} in its file name, such as -o 'part-{{}}.txt'",
               option);
  }
  prefix_ = pattern.substr(0, at);
  suffix_ = pattern.substr(at + 2);
}

std::string NameTemplate::path(std::string_view label) const {
  return fmt::format("{}{}{}", prefix_, label, suffix_);
}

std::vector<std::string> NameTemplate::existing_labels() const {
  const std::string start = os::name_of(prefix_);
  std::vector<std::string> labels;
  os::list_folder(os::folder_of(prefix_), [&](std::string_view name) {
    const std::size_t fixed = start.size() + suffix_.size();
    if (name.size() <= fixed || !name.starts_with(start) || !name.ends_with(suffix_)) return;
    labels.emplace_back(name.substr(start.size(), name.size() - fixed));
  });
  std::sort(labels.begin(), labels.end());
  return labels;
}

}  // namespace linemill
