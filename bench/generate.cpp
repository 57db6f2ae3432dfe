// Writes seeded benchmark input to standard output: generate KIND BYTES [SEED]

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

// SplitMix64, so that every standard library gives the same bytes.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return low + (((mixed ^ (mixed >> 31)) >> 32) * (high - low + 1) >> 32);
  }

 private:
  std::uint64_t state_;
};

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {
    for (int i = 0; i < kPoolCharacters; ++i) {
      letters_ += static_cast<char>('a' + random_.between(0, 25));
      const auto code = random_.between(0x4e00, 0x9fa5);
      chinese_ += static_cast<char>(0xe0 | code >> 12);
      chinese_ += static_cast<char>(0x80 | (code >> 6 & 0x3f));
      chinese_ += static_cast<char>(0x80 | (code & 0x3f));
    }
  }

  void plain() { letters(10, 63) += '\n'; }
  void tiny() { letters(0, 8) += '\n'; }
  void wide() { letters(2000, 8000) += '\n'; }
  void crlf() { letters(10, 63) += "\r\n"; }
  void chinese() { characters(chinese_, 3, 10, 63) += '\n'; }

  // Mostly ASCII, as European text is: one line in four has an accent.
  void accented() {
    letters(5, 31) += random_.between(0, 3) == 0 ? "é" : "e";
    letters(4, 31) += '\n';
  }

  std::string text;

 private:
  static constexpr int kPoolCharacters = 1 << 18;

  std::string& letters(int fewest, int most) { return characters(letters_, 1, fewest, most); }

  std::string& characters(const std::string& pool, int width, int fewest, int most) {
    const auto count = random_.between(fewest, most);
    return text.append(pool, random_.between(0, kPoolCharacters - count) * width, count * width);
  }

  Random random_;
  std::string letters_;
  std::string chinese_;
};

struct Kind {
  std::string_view name;
  void (Generator::*add_line)();
};

constexpr Kind kKinds[] = {
    {"plain", &Generator::plain},
    {"tiny", &Generator::tiny},
    {"wide", &Generator::wide},
    {"crlf", &Generator::crlf},
    {"chinese", &Generator::chinese},
    {"accented", &Generator::accented},
};

int generate(const Kind& kind, std::uint64_t bytes, std::uint64_t seed) {
  Generator generator(seed);
  std::string& text = generator.text;
  for (std::uint64_t written = 0; written < bytes; written += text.size()) {
    text.clear();
    while (text.size() < (1 << 20) && written + text.size() < bytes) (generator.*kind.add_line)();
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) break;
  }
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return 0;
  std::perror("generate");
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  for (const Kind& kind : kKinds) {
    if (argc < 3 || kind.name != argv[1]) continue;
    return generate(kind, std::strtoull(argv[2], nullptr, 10),
                    argc > 3 ? std::strtoull(argv[3], nullptr, 10) : 1);
  }
  std::fputs("usage: generate KIND BYTES [SEED], where KIND is one of:", stderr);
  for (const Kind& kind : kKinds) std::fprintf(stderr, " %s", kind.name.data());
  std::fputs("\n", stderr);
  return 2;
}
