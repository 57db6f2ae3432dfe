#include "io/name_template.hpp"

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

void NameTemplate::for_each_existing_label(
    const std::function<void(std::string_view)>& visit) const {
  const std::string start = os::name_of(prefix_);
  os::list_folder(os::folder_of(prefix_), [&](std::string_view name) {
    const std::size_t fixed = start.size() + suffix_.size();
    if (name.size() <= fixed || !name.starts_with(start) || !name.ends_with(suffix_)) return;
    visit(name.substr(start.size(), name.size() - fixed));
  });
}

}  // namespace linemill
