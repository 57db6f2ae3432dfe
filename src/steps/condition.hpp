#pragma once

#include <string>
#include <string_view>

#include "table/decimal.hpp"

namespace linemill {

// 'FIELD OP VALUE', taken apart.
struct Condition {
  enum class Operator { equal, unequal, less, at_most, greater, at_least, matches, mismatches };

  // Throws a usage Error.
  static Condition parse(std::string_view text);

  bool is_search() const { return op == Operator::matches || op == Operator::mismatches; }

  std::string field;
  Operator op = Operator::equal;
  std::string value;
  bool quoted = false;
};

// Compares cells with the VALUE of a condition that is no search: as numbers, dates or text.
class Comparison {
 public:
  enum class Verdict { no, yes, wrong_kind, ambiguous };

  // The condition outlives this.
  Comparison(const Condition& condition, bool decimal_commas);

  Verdict judge(std::string_view cell, bool is_null) const;
  // For a verdict other than yes and no.
  std::string complaint(Verdict verdict, std::string_view cell) const;

 private:
  Verdict holds(std::strong_ordering order) const {
    return (accepted_ >> (order < 0    ? 0
                          : order == 0 ? 1
                                       : 2) &
            1) != 0
               ? Verdict::yes
               : Verdict::no;
  }
  Verdict of_other_kind(std::string_view cell) const;

  const Condition& condition_;
  bool decimal_commas_;
  unsigned accepted_;  // a bit each for less, equal and greater
  std::optional<Decimal> number_;
  bool is_date_ = false;
  bool means_null_ = false;
};

}  // namespace linemill
