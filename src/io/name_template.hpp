#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace linemill {

// An output path with `{}` in its last component, where each file of a set has its own label.
class NameTemplate {
 public:
  // Throws a usage Error that names `option`, which asked for a set of files.
  NameTemplate(const std::string& pattern, std::string_view option);

  std::string path(std::string_view label) const;

  // Gives the label of all that is in the folder now and fits the template.
  void for_each_existing_label(const std::function<void(std::string_view)>& visit) const;

 private:
  std::string prefix_;
  std::string suffix_;
};

}  // namespace linemill
