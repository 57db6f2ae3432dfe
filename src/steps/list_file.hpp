#pragma once

#include <linemill/job.hpp>
#include <string>
#include <string_view>

#include "io/reader.hpp"

// The FILE that a step takes: a list with one entry on each line.
namespace linemill {

// The file's text, read as an input is. It is charged to the budget for the rest of the job.
std::string read_list(const std::string& path, const Job& job, const ReadContext& context);

// Takes the entries of a list one by one. Its lines end in LF or CRLF, or in CR if it has no LF, or
// in NUL if it has one and the job's lines do.
class ListEntries {
 public:
  ListEntries(std::string_view list, Eol eol);

  // Skips empty lines. Returns an empty entry at the end.
  std::string_view next();

 private:
  std::string_view rest_;
  char ending_ = '\n';
};

}  // namespace linemill
