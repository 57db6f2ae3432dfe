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

  // A web server's combined log format: about 300,000 clients, of which a few are very busy.
  void weblog() {
    Random client(skewed(300'000));
    for (const char* after : {".", ".", ".", " - - ["}) number(client.between(1, 254)) += after;
    timestamp(requests_++ / 50) += "] \"";
    text += random_.between(0, 9) == 0 ? "POST " : "GET ";
    path() += random_.between(0, 3) == 0 ? " HTTP/2.0\" " : " HTTP/1.1\" ";
    status() += ' ';
    number(skewed(200'000)) += " \"";
    if (random_.between(0, 2) == 0) {
      text += '-';
    } else {
      text += "https://www.example.com";
      path();
    }
    text.append("\" \"").append(kAgents[client.between(0, std::size(kAgents) - 1)]) += "\"\n";
  }

  // Orders, in eight columns. There are 300,000 customers and 1.5 million items.
  void tsv() { order_row('\t'); }
  // The same, with a quoted note that holds a comma, and at times a quote or a newline.
  void csv() { order_row(','); }

  void jsonl() {
    text += R"({"id":)";
    number(requests_++) += R"(,"user":{"name":"c)";
    number(skewed(300'000)) += R"(","city":")";
    word(500) += R"(","verified":true},"amount":)";
    amount() += R"(,"tags":[")";
    word(50) += R"(",")";
    word(50) += R"("],"note":")";
    letters(10, 60) += random_.between(0, 19) == 0 ? R"( \"x\"\n)" : " ";
    letters(10, 60) += "\"}\n";
  }

  void thousand() {
    const bool is_header = requests_++ == 0;
    for (int i = 1; i <= 1000; ++i) {
      if (is_header) text += 'c';
      number(is_header ? i : skewed(100'000)) += i < 1000 ? '\t' : '\n';
    }
  }

  // One to three words.
  void words() { phrase(kLatin, random_.between(1, 3)) += '\n'; }

  // Paragraphs of up to a few KB.
  void prose() {
    for (auto left = random_.between(2, 40); left > 0; --left) {
      const std::size_t start = text.size();
      phrase(kLatin, random_.between(3, 12))[start] &= ~0x20;
      if (random_.between(0, 4) == 0) (text += ", ") += std::to_string(skewed(3000));
      phrase(kLatin, random_.between(1, 9), " ") += left > 1 ? ". " : ".\n";
    }
  }

  // Messages, each in one of several scripts.
  void world() {
    const Script& script = any_script();
    number(skewed(10'000'000)) += ": ";
    phrase(script, random_.between(2, 24)) += random_.between(0, 19) == 0 ? " 🙂\n" : ".\n";
  }

  // CSV as a form exports it: 24 columns with many gaps, and quotes only where they are needed.
  void survey() {
    if (requests_++ == 0) {
      text += "id,name,region,score,comment";
      for (int i = 1; i < 20; ++i) (text += ",q") += std::to_string(i);
      text += '\n';
    }
    const Script& script = any_script();
    number(requests_) += ',';
    phrase(script, 2) += ',';
    word(40) += ',';
    amount() += ',';
    if (random_.between(0, 2) == 0) {
      phrase(script, random_.between(1, 8), "\"") +=
          random_.between(0, 9) == 0 ? R"( ""?"",)" : ",";
      phrase(script, random_.between(1, 20), " ") += '"';
    }
    for (int i = 1; i < 20; ++i) {
      text += ',';
      if (random_.between(0, 3) > 0) i % 3 == 0 ? word(12) : number(skewed(1000));
    }
    text += '\n';
  }

  // JSON whose records have their own keys, order and nesting.
  void events() {
    text += '{';
    members(random_.between(0, 3), 0) += R"("id":)";
    number(requests_++) += R"(,"actor":{)";
    members(random_.between(0, 2), 1) += R"("login":")";
    phrase(kLatin, 1) += R"("},)";
    members(random_.between(0, 8), 0) += R"("kind":")";
    word(12) += "\"}\n";
  }

  std::string text;

 private:
  struct Script {
    std::string_view letters;
    std::size_t width;
  };
  static constexpr Script kLatin{"eeeettaaooiinnsshhrrddllcumwfgypbvkjxqz", 1};
  static constexpr Script kScripts[] = {
      kLatin,
      {"ооееааииннттссрвлкмдпуяыьгзбчйхжшюцщэф", 2},
      {"ααοοιιεεττσνηυρπκμλωδγχθφβξζψάέήίό", 2},
      {"的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年のにはをたがでてとし", 3},
  };

  const Script& any_script() { return kScripts[random_.between(0, std::size(kScripts) - 1)]; }

  // Words from a vocabulary of 50,000.
  std::string& phrase(const Script& script, std::uint64_t count, std::string_view before = "") {
    for (text += before; count > 0; --count) {
      Random word(skewed(50'000));
      for (auto left = word.between(1, 5) + word.between(0, 5); left > 0; --left) {
        const auto letter = word.between(0, script.letters.size() / script.width - 1);
        text += script.letters.substr(letter * script.width, script.width);
      }
      if (count > 1) text += ' ';
    }
    return text;
  }

  // Each with a comma after it.
  std::string& members(std::uint64_t count, int depth) {
    for (; count > 0; --count) {
      (text += '"').append(letters_, keys_ * 16, 3 + keys_ % 9) += "\":";
      keys_ = (keys_ + random_.between(1, 3)) % 150;
      value(depth) += ',';
    }
    return text;
  }

  std::string& value(int depth) {
    const auto kind = random_.between(0, depth < 2 ? 11 : 9);
    if (kind < 4) return phrase(kLatin, random_.between(1, 4), "\"") += '"';
    if (kind == 4) return phrase(any_script(), random_.between(1, 9), "\"") += R"(\n")";
    if (kind < 8) return kind == 5 ? amount() : number(skewed(1'000'000));
    if (kind < 10) return text += kind == 8 ? "true" : "null";
    text += kind == 10 ? '{' : '[';
    for (auto left = random_.between(1, 4); left > 0; --left) {
      kind == 10 ? members(1, depth + 1) : value(depth + 1) += ',';
    }
    text.back() = kind == 10 ? '}' : ']';
    return text;
  }

  static constexpr int kPoolCharacters = 1 << 18;
  static constexpr std::string_view kAgents[] = {
      "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36",
      "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Safari/605.1.15",
      "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
      "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148 Safari/604.1",
      "Mozilla/5.0 (Linux; Android 14; Pixel 8) Chrome/125.0 Mobile Safari/537.36",
      "Mozilla/5.0 (compatible; Examplebot/2.1; +https://www.example.org/bot.html)",
      "curl/8.5.0",
      "python-requests/2.32.3",
  };

  // Below `bound`, with small values the most likely.
  std::uint64_t skewed(std::uint64_t bound) {
    const std::uint64_t value = random_.between(0, bound - 1);
    return random_.between(0, 2) == 0 ? value >> random_.between(0, 15) : value;
  }

  std::string& number(std::uint64_t value) { return text += std::to_string(value); }

  std::string& timestamp(std::uint64_t second) {
    const auto two_digits = [](std::uint64_t value) {
      return std::to_string(100 + value).substr(1);
    };
    return text += two_digits(1 + second / 86400 % 31) +
                   "/Mar/2025:" + two_digits(second / 3600 % 24) + ':' +
                   two_digits(second / 60 % 60) + ':' + two_digits(second % 60) + " +0000";
  }

  // One of 20,000 paths or, once in 50,000 times, a probe for "/wp-login.php".
  std::string& path() {
    static constexpr std::string_view kForms[][2] = {
        {"/api/v1/users/", ""},    {"/api/v2/orders/", "/items"},
        {"/products/", ".html"},   {"/static/js/", ".js"},
        {"/static/css/", ".css"},  {"/images/", ".png"},
        {"/search?q=", "&page=2"}, {"/blog/", "/"},
    };
    if (random_.between(1, 50'000) == 1) return text += "/wp-login.php";
    Random page(skewed(20'000));
    const auto& form = kForms[page.between(0, std::size(kForms) - 1)];
    text += form[0];
    if (form[0].starts_with("/api")) return number(page.between(1, 999'999)) += form[1];
    return text.append(letters_, page.between(0, kPoolCharacters - 16), page.between(4, 16)) +=
           form[1];
  }

  std::string& status() {
    static constexpr int kOthers[] = {304, 304, 304, 304, 304, 304, 304, 301, 302, 302,
                                      404, 404, 404, 404, 206, 400, 401, 403, 500, 503};
    const std::uint64_t percent = random_.between(0, 99);
    return number(percent < std::size(kOthers) ? kOthers[percent] : 200);
  }

  // One of so many.
  std::string& word(int choices) {
    const auto which = random_.between(0, choices - 1);
    return text.append(letters_, which * 16, 4 + which % 9);
  }

  std::string& amount() {
    number(random_.between(0, 999)) += '.';
    return number(random_.between(10, 99));
  }

  void order_row(char separator) {
    if (requests_++ == 0) {
      for (const char* name :
           {"id", "day", "customer", "city", "item", "amount", "note", "count"}) {
        text.append(name) += separator;
      }
      text.back() = '\n';
    }
    number(requests_) += separator;
    text += "2026-0";
    number(random_.between(1, 9)) += '-';
    (number(random_.between(10, 28)) += separator) += 'c';
    number(random_.between(1, 300'000)) += separator;
    (word(500) += separator) += "sku-";
    number(random_.between(1, 1'500'000)) += separator;
    amount() += separator;
    if (separator == ',') text += '"';
    letters(3, 20) += ", ";
    if (separator == ',' && random_.between(0, 19) == 0)
      text += random_.between(0, 1) == 0 ? "\"\"" : "\n";
    letters(3, 20) += separator == ',' ? "\"," : "\t";
    number(random_.between(1, 20)) += '\n';
  }

  std::string& letters(int fewest, int most) { return characters(letters_, 1, fewest, most); }

  std::string& characters(const std::string& pool, int width, int fewest, int most) {
    const auto count = random_.between(fewest, most);
    return text.append(pool, random_.between(0, kPoolCharacters - count) * width, count * width);
  }

  Random random_;
  std::string letters_;
  std::string chinese_;
  std::uint64_t requests_ = 0;
  std::uint64_t keys_ = 0;
};

struct Kind {
  std::string_view name;
  void (Generator::*add_line)();
};

constexpr Kind kKinds[] = {
    {"plain", &Generator::plain},       {"tiny", &Generator::tiny},
    {"wide", &Generator::wide},         {"crlf", &Generator::crlf},
    {"chinese", &Generator::chinese},   {"accented", &Generator::accented},
    {"weblog", &Generator::weblog},     {"tsv", &Generator::tsv},
    {"csv", &Generator::csv},           {"jsonl", &Generator::jsonl},
    {"thousand", &Generator::thousand}, {"words", &Generator::words},
    {"prose", &Generator::prose},       {"world", &Generator::world},
    {"survey", &Generator::survey},     {"events", &Generator::events},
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
