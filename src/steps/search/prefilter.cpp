#include "steps/search/prefilter.hpp"

#include "base/numbers.hpp"

namespace linemill {

Prefilter::Prefilter(std::span<const Requirement> requirements, Budget& budget)
    : requirements_(requirements), bitmap_(budget) {}

bool Prefilter::scan(std::string_view text) {
  if (!has_needles()) return true;
  if (text.empty()) return false;
  if (scanned_ >= next_tuning_) tune(text);
  scanned_ += text.size();
  return scan_again(text);
}

bool Prefilter::scan_again(std::string_view text) {
  text_ = text;
  std::uint64_t* const bitmap = bitmap_.reserve(simd::bitmap_words(text.size()));
  bool any = !plan_.together.empty() && simd::mark(text, plan_.together, bitmap);
  const auto run = [&](const SearchPlan::Pass& pass) {
    const bool found =
        simd::mark(text, pass, bitmap, any ? simd::Marking::add : simd::Marking::anew);
    any |= found;
    return found;
  };
  std::ranges::for_each(plan_.needles, run);
  has_exceptions_ = std::ranges::count_if(plan_.exceptions, run) > 0;
  first_ = any ? find(0, text.size()) : text.size();
  return first_ < text.size();
}

Prefilter::Literal Prefilter::Literal::of(const Needles& needles) {
  std::array<std::uint8_t, sizeof(Literal::mask)> masks{};
  std::array<std::uint8_t, sizeof(Literal::value)> values{};
  if (needles.size() != 1 || needles[0].size() > masks.size()) return {};
  for (std::size_t i = 0; i < needles[0].size(); ++i) {
    const simd::Probe probe(needles[0][i], i);
    if (!probe.is_simple) return {};
    masks[i] = ~probe.ignored;
    values[i] = probe.value & masks[i];
  }
  using Words = decltype(Literal::mask);
  return {std::bit_cast<Words>(masks), std::bit_cast<Words>(values), needles[0].size()};
}

void Prefilter::tune(std::string_view text) {
  const std::size_t size = std::min(text.size(), 16 * kKiB);
  plan_ = plan_search(requirements_, text.substr((text.size() - size) / 2, size));
  // Soon again if the sample was small, and otherwise only in case the text changes its nature.
  next_tuning_ = scanned_ + std::min<std::uint64_t>(256 * (scanned_ + text.size()), 256 * kMiB);

  const Needles& needles = plan_.requirement->needles;
  literal_ = Literal::of(needles);
  allowed_ = {};
  for (std::size_t n = 0; n < needles.size(); ++n) {
    for (std::size_t i = 0; i < allowed_.size(); ++i) {
      for (std::size_t byte = 0; byte < allowed_[i].size(); ++byte) {
        if (i >= needles[n].size() || needles[n][i][byte]) allowed_[i][byte] |= NeedleMask{1} << n;
      }
    }
  }
}

}  // namespace linemill
