#pragma once

#include <cstdint>
#include <functional>
#include <linemill/fields.hpp>
#include <linemill/line_writer.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace linemill {

class Stage;

// One step of a job. Make it with step(), served(), filter() or rewrite().
struct Step {
  std::string name;
  std::vector<std::string> arguments;
  // For a step that takes a FILE: that file's bytes. When they are given, no file is opened.
  std::optional<std::string> list;
  // For a step that draws random numbers. A run sets it from the job's seed.
  std::uint64_t seed = 0;
  bool is_served = false;  // the name is that of a Server's own step
  // Set by a run that is many jobs, so that a step which is slow to set up is set up once.
  std::shared_ptr<const Stage> prepared;

  // Set by the plan, for a step that follows --in.
  std::optional<std::string> field;

  // A program's own code, called once for each block; at most one of the two is set.
  std::function<void(const detail::Lines&, detail::FieldSource&, std::uint8_t* keep,
                     std::size_t& done)>
      own_filter;
  std::function<void(detail::Rewrite&, detail::FieldSource&)> own_rewrite;
  std::vector<std::string> own_fields;
  bool in_order = false;
};

// A built-in step, by the name and arguments of its option: step("drop", "2of3").
template <class... Arguments>
Step step(std::string name, Arguments&&... arguments) {
  Step result;
  result.name = std::move(name);
  result.arguments = {std::string(std::forward<Arguments>(arguments))...};
  return result;
}

// A step that the servers of ProcessOptions::connect have under this name.
inline Step served(std::string name) {
  Step result = step(std::move(name));
  result.is_served = true;
  return result;
}

// Keeps the lines for which `keep(std::string_view line)` is true. The line is without its ending.
// `keep` is called from several threads at once, unless the step is wrapped in in_order().
template <class Predicate>
Step filter(Predicate keep) {
  Step result = step("filter");
  result.own_filter = [keep = std::move(keep)](const detail::Lines& block, detail::FieldSource&,
                                               std::uint8_t* kept, std::size_t& done) mutable {
    const detail::Lines lines = block;
    for (std::size_t i = 0; i < lines.count; done = ++i) kept[i] = keep(lines.content(i)) ? 1 : 0;
  };
  return result;
}

// Replaces each line with what `write(std::string_view line, LineWriter& out)` appends to `out`.
// The line keeps its ending. Threads are as for filter().
template <class Function>
Step rewrite(Function write) {
  Step result = step("rewrite");
  result.own_rewrite = [write = std::move(write)](detail::Rewrite& block,
                                                  detail::FieldSource&) mutable {
    block.each(write);
  };
  return result;
}

// The same for a table: `keep(const Fields& record)` can read the fields that are named here.
template <class Predicate>
Step filter(std::vector<std::string> fields, Predicate keep) {
  Step result = step("filter");
  result.own_fields = std::move(fields);
  result.own_filter = [keep = std::move(keep)](const detail::Lines& lines,
                                               detail::FieldSource& source, std::uint8_t* kept,
                                               std::size_t& done) mutable {
    for (std::size_t i = 0; i < lines.count; done = ++i) {
      const Fields* const record = source.fields_of(i);
      kept[i] = record != nullptr && keep(*record) ? 1 : 0;
    }
  };
  return result;
}

// Calls `write(const Fields& record, LineWriter& out)`, whose text must suit the table's format.
template <class Function>
Step rewrite(std::vector<std::string> fields, Function write) {
  Step result = step("rewrite");
  result.own_fields = std::move(fields);
  result.own_rewrite = [write = std::move(write)](detail::Rewrite& block,
                                                  detail::FieldSource& source) mutable {
    std::size_t index = 0;
    block.each([&](std::string_view, LineWriter& out) {
      if (const Fields* const record = source.fields_of(index++)) write(*record, out);
    });
  };
  return result;
}

// Has a filter() or rewrite() called for one line at a time, in input order, so that it may keep
// state without locks.
inline Step in_order(Step own) {
  own.in_order = true;
  return own;
}

}  // namespace linemill
