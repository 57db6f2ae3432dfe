#include <gtest/gtest.h>

#include <linemill/linemill.hpp>
#include <string>

#include "base/buffer.hpp"
#include "steps/key_set.hpp"
#include "steps/search/regex.hpp"

namespace linemill {
namespace {

KeySet::Entry insert(KeySet& set, const std::string& key) {
  return set.insert(key, KeySet::hash(key));
}

TEST(KeySet, NumbersKeysInOrderEvenIfTheirHashesCollide) {
  Budget budget(1 << 20);
  KeySet set(budget);
  // This hash has its home in the last slot, so that probes wrap around.
  constexpr KeySet::Hash kHash = 0xffff'ffff;
  for (KeySet::Id id = 0; id < 200; ++id) EXPECT_EQ(set.insert(std::string(id, 'a'), kHash).id, id);
  EXPECT_FALSE(set.insert("", kHash).is_new);
  EXPECT_EQ(set.find("aaa", kHash), 3U);
  EXPECT_EQ(set.find("b", kHash), std::nullopt);
  EXPECT_EQ(set.key(2), "aa");
}

TEST(KeySet, TakesFortyBytesAKeyAndSurvivesRunningOut) {
  // Just past a doubling, when the overhead is at its highest. The set leaves a sixteenth unused.
  constexpr std::size_t kKeys = 51'201;
  constexpr std::size_t kLimit = kKeys * (6 + 40) * 16 / 15;
  Budget budget(kLimit);
  {
    KeySet set(budget);
    const auto fill = [&] {
      for (;;) insert(set, std::to_string(100'000 + set.size()));
    };
    EXPECT_THROW(fill(), Error);
    EXPECT_GE(set.size(), kKeys);
    EXPECT_EQ(insert(set, "100007").id, 7U);
  }
  EXPECT_NO_THROW(budget.charge(kLimit));
}

TEST(Matcher, SeesOnlyItsSubject) {
  Budget budget(1 << 20);
  const Regex regex(R"((?<!x)^a.(.)$)", {});
  Matcher matcher(regex, budget);
  const std::string text = "xa\n\xffy" + std::string(kPadding, 'y');
  ASSERT_TRUE(matcher.matches(std::string_view(text).substr(1, 3)));
  EXPECT_EQ(matcher.group(1), "\xff");
  EXPECT_FALSE(matcher.next_match());
  EXPECT_FALSE(matcher.matches({}));
}

TEST(Steps, TakeAListAndOptionsFromTheProgram) {
  Job job;
  job.steps = {step("grep-file", "never opened"), step("replace", "a.", "$"), step("number")};
  job.steps[0].list = "b\r\nc\n";
  job.text.ignore_case = job.text.fixed_strings = true;
  EXPECT_EQ(transform(job, "a.\nA.B\nac\n"), "1\t$B\n2\tac\n");
}

}  // namespace
}  // namespace linemill
