// Usage: linemill_fill_template TEMPLATE OUTPUT DATE
// Makes the man page or a completion script, by replacing each @NAME@ in its template with text
// from the tables that the command's parser and --help use.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <linemill/linemill.hpp>

#include "cli/help.hpp"
#include "cli/options.hpp"
#include "steps/kinds.hpp"

namespace linemill::cli {
namespace {

using Text = std::string_view;
using Lines = std::vector<std::string>;

// A step or an option.
struct Entry {
  Text name;
  char letter;
  Text argument;
  Text help;
  Text group;  // empty for a step

  bool is_step() const { return group.empty(); }
  bool value_is_optional() const { return argument.starts_with("[="); }
  Text values() const {
    return value_is_optional() ? argument.substr(2, argument.size() - 3) : argument;
  }
  bool is_for(const Subcommand& subcommand) const {
    return std::ranges::count(subcommand.options, name) > 0;
  }

  Lines spellings() const {
    if (letter == 0) return {fmt::format("--{}", name)};
    return {fmt::format("-{}", letter), fmt::format("--{}", name)};
  }
};

std::vector<Entry> entries() {
  std::vector<Entry> all;
  for (const StepKind* kind : step_kinds())
    all.push_back({kind->name, 0, kind->arguments, kind->help, ""});
  for (const OptionGroup& group : option_groups()) {
    for (const Option& each : group.options) {
      all.push_back({each.name, each.letter, each.argument, each.help, group.title});
    }
  }
  return all;
}

std::vector<Text> split(Text text, char separator) {
  std::vector<Text> parts;
  for (std::size_t at = 0; at < text.size(); at += parts.back().size() + 1) {
    parts.push_back(text.substr(at, text.find(separator, at) - at));
  }
  return parts;
}

std::string joined(const Lines& parts, Text separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replaced(Text original, std::initializer_list<std::pair<Text, Text>> changes) {
  std::string text(original);
  for (const auto& [from, to] : changes) {
    for (std::size_t at = 0; (at = text.find(from, at)) != Text::npos; at += to.size()) {
      text.replace(at, from.size(), to);
    }
  }
  return text;
}

// The man page

// roff would print these as typographic marks, which a shell does not take.
std::string roff(Text text) {
  return replaced(text, {{"\\", "\\e"},
                         {"-", "\\-"},
                         {"'", "\\(aq"},
                         {"`", "\\(ga"},
                         {"~", "\\(ti"},
                         {"^", "\\(ha"}});
}

std::string paragraph(Text text) {
  constexpr std::size_t kWidth = 78;
  const std::string escaped = replaced(roff(text), {{"\n", " "}});
  Lines lines;
  for (const Text word : split(escaped, ' ')) {
    if (!lines.empty() && lines.back().size() + word.size() < kWidth) {
      lines.back() += ' ';
    } else {
      lines.emplace_back(word.starts_with('.') ? "\\&" : "");
    }
    lines.back() += word;
  }
  return joined(lines, "\n");
}

// Placeholders, which are in capitals, go in italics, and what is typed as it stands in bold.
std::string synopsis(Text text) {
  std::string result;
  char font = 'R';
  for (const char c : text) {
    const char wanted = std::isupper(c) != 0 ? 'I' : std::islower(c) != 0 || c == '-' ? 'B' : 'R';
    if (wanted != font) result += fmt::format("\\f{}", font = wanted);
    result += roff({&c, 1});
  }
  return font == 'R' ? result : result + "\\fR";
}

std::string man_entry(const Entry& entry) {
  Lines names;
  for (const std::string& name : entry.spellings())
    names.push_back(fmt::format("\\fB{}\\fR", roff(name)));
  const Text gap = entry.argument.empty() || entry.value_is_optional() ? "" : " ";
  return fmt::format(".TP\n{}{}{}\n{}", joined(names, ", "), gap, synopsis(entry.argument),
                     paragraph(entry.help));
}

Lines man_usage() {
  Lines lines;
  for (const std::string& line : usage_lines()) lines.push_back(synopsis(line));
  return lines;
}

Lines man_steps() {
  Lines lines;
  for (const Entry& entry : entries()) {
    if (entry.is_step()) lines.push_back(man_entry(entry));
  }
  return lines;
}

Lines man_options() {
  Lines lines;
  Text group;
  for (const Entry& entry : entries()) {
    if (entry.is_step()) continue;
    if (entry.group != group) lines.push_back(fmt::format(".SS {}", group = entry.group));
    lines.push_back(man_entry(entry));
  }
  return lines;
}

Lines man_subcommands() {
  Lines lines;
  for (const Subcommand& each : subcommands()) {
    lines.push_back(
        fmt::format(".TP\n.B {}\n{}", roff(each.name), paragraph(description_of(each))));
  }
  return lines;
}

Lines man_notation() {
  Lines lines;
  for (const Text line : split(help_prose().notation, '\n')) {
    const bool starts_term =
        line.size() > 1 && std::isupper(line[0]) != 0 && std::isupper(line[1]) != 0;
    if (starts_term && !lines.empty()) lines.emplace_back(".PP");
    lines.push_back(paragraph(line));
  }
  return lines;
}

Lines man_examples() {
  Lines lines;
  for (const auto& [command, effect] : help_prose().examples) {
    if (!lines.empty()) lines.emplace_back(".PP");
    lines.push_back(fmt::format(".EX\n{}\n.EE\n.RS\n{}\n.RE", roff(command), paragraph(effect)));
  }
  return lines;
}

// Completions

// What a shell can offer for one value, such as "FILE|syslog".
struct Offer {
  Lines words;
  bool files = false;
  bool folders = false;

  explicit Offer(Text value) {
    for (const Text choice : split(value, '|')) {
      files |= choice == "FILE";
      folders |= choice == "DIR";
      if (std::ranges::none_of(choice, [](char c) { return std::isupper(c) != 0; }))
        words.emplace_back(choice);
    }
  }
};

std::string shell_word(Text text) {
  return fmt::format("'{}'", replaced(text, {{"'", "'\\''"}}));
}

Lines subcommand_names() {
  Lines names;
  for (const Subcommand& each : subcommands()) names.emplace_back(each.name);
  return {joined(names, "|")};
}

std::string bash_offer(Text value) {
  Offer offer(value);
  if (offer.files) offer.words.emplace_back("FILE");
  if (offer.folders) offer.words.emplace_back("DIR");
  return offer.words.empty() ? "TEXT" : joined(offer.words, "|");
}

Lines bash_takes() {
  Lines lines;
  for (const Entry& entry : entries()) {
    Lines offers;
    for (const Text value : split(entry.values(), ' ')) offers.push_back(bash_offer(value));
    const std::string takes = (entry.value_is_optional() ? "=" : "") + joined(offers, " ");
    for (const std::string& name : entry.spellings())
      lines.push_back(fmt::format("    [{}]={}", name, shell_word(takes)));
  }
  return lines;
}

Lines bash_subcommands() {
  Lines lines;
  for (const Subcommand& each : subcommands()) {
    Lines options;
    for (const Entry& entry : entries()) {
      if (entry.is_for(each)) options.push_back(joined(entry.spellings(), "|"));
    }
    lines.push_back(fmt::format("      {}) first=2 operand={} options={} ;;", each.name,
                                shell_word(bash_offer(each.operand)),
                                shell_word(joined(options, "|"))));
  }
  return lines;
}

std::string zsh_escaped(Text text) {
  return replaced(text, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

// ":MESSAGE:ACTION", as _arguments takes it.
std::string zsh_value(Text value) {
  const Offer offer(value);
  const std::string words = fmt::format("({})", joined(offer.words, " "));
  std::string action = offer.files ? "_files" : offer.folders ? "_files -/" : " ";
  if (!offer.words.empty()) {
    action = action == " "
                 ? words
                 : fmt::format(R"({{_alternative "values\:value\:{}" "files\:file\:{}"}})", words,
                               action);
  }
  return fmt::format(":{}:{}", replaced(value, {{":", "\\:"}}), action);
}

// Of a job, if there is no subcommand.
Lines zsh_specs(const Subcommand* subcommand, Text indent) {
  Lines lines;
  const auto add = [&](const std::string& spec) {
    lines.push_back(fmt::format("{}{}", indent, shell_word(spec)));
  };
  for (const Entry& entry : entries()) {
    if (subcommand != nullptr && !entry.is_for(*subcommand)) continue;
    const std::string repeats =
        entry.is_step() ? "*" : fmt::format("({})", joined(entry.spellings(), " "));
    std::string values = entry.value_is_optional() ? ":" : "";
    for (const Text value : split(entry.values(), ' ')) values += zsh_value(value);
    for (const std::string& name : entry.spellings()) {
      const Text joint = values.empty()              ? ""
                         : entry.value_is_optional() ? "=-"
                         : name.starts_with("--")    ? "="
                                                     : "+";
      add(fmt::format("{}{}{}[{}]{}", repeats, name, joint, zsh_escaped(entry.help), values));
    }
  }
  const Text operand = subcommand != nullptr ? subcommand->operand : "FILE";
  if (!operand.empty()) add("*" + zsh_value(operand));
  return lines;
}

Lines zsh_subcommand_names() {
  Lines lines;
  for (const Subcommand& each : subcommands())
    lines.push_back("  " + shell_word(fmt::format("{}:{}", each.name, each.help)));
  return lines;
}

Lines zsh_subcommands() {
  Lines lines;
  for (const Subcommand& each : subcommands()) {
    lines.push_back(fmt::format("    {}) specs=(\n{}\n    ) ;;", each.name,
                                joined(zsh_specs(&each, "      "), "\n")));
  }
  return lines;
}

std::string filled(std::string text, Text date) {
  const std::pair<Text, Lines> parts[] = {
      {"@DATE@", {std::string(date)}},
      {"@VERSION@", {std::string(version())}},
      {"@MAN_USAGE@", man_usage()},
      {"@MAN_SUMMARY@", {paragraph(help_prose().summary)}},
      {"@MAN_STEPS@", man_steps()},
      {"@MAN_OPTIONS@", man_options()},
      {"@MAN_SUBCOMMANDS@", man_subcommands()},
      {"@MAN_NOTATION@", man_notation()},
      {"@MAN_EXIT_STATUS@", {paragraph(help_prose().exit_status)}},
      {"@MAN_EXAMPLES@", man_examples()},
      {"@SUBCOMMAND_NAMES@", subcommand_names()},
      {"@BASH_TAKES@", bash_takes()},
      {"@BASH_SUBCOMMANDS@", bash_subcommands()},
      {"@ZSH_SPECS@", zsh_specs(nullptr, "  ")},
      {"@ZSH_SUBCOMMAND_NAMES@", zsh_subcommand_names()},
      {"@ZSH_SUBCOMMANDS@", zsh_subcommands()},
  };
  for (const auto& [name, lines] : parts) text = replaced(text, {{name, joined(lines, "\n")}});
  return text;
}

}  // namespace
}  // namespace linemill::cli

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: linemill_fill_template TEMPLATE OUTPUT DATE\n", stderr);
    return 2;
  }
  std::ifstream in(argv[1]);
  std::ofstream out(argv[2]);
  out << linemill::cli::filled({std::istreambuf_iterator<char>(in), {}}, argv[3]);
  out.close();
  if (in && out) return 0;
  std::perror(in ? argv[2] : argv[1]);
  return 1;
}
