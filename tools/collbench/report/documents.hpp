// A report for the terminal, as Markdown and as LaTeX.
#pragma once

#include "report/content.hpp"
#include "report/escapes.hpp"

namespace collbench::detail {

inline std::vector<std::string> each_as(std::vector<std::string> texts,
                                        std::string (*spell)(std::string_view)) {
  for (std::string& text : texts) text = spell(text);
  return texts;
}

inline std::string terminal_table(const text_table& table) {
  std::string text = concat("\n", table.title, "\n");
  if (!table.rows.empty()) text += table_lines(table.columns, table.rows);
  for (const std::string& line : table.conclusions) text += line + "\n";
  return text;
}

/// Flags come last, where a terminal leaves them in view.
inline std::string terminal_report(const report_content& content, bool with_tables) {
  std::string text;
  for (const text_table& table : content.tables)
    text += with_tables ? terminal_table(table)
                        : terminal_table({.title = table.title, .conclusions = table.conclusions});
  for (const std::string& method : content.methods) text += with_tables ? concat("\n", method, "\n") : "";
  for (const std::string& note : content.notes) text += concat("\nNote: ", note, "\n");
  for (const std::string& flag : content.flags) text += concat("\nFLAGGED: ", flag, "\n");
  return text;
}

inline std::string markdown_report(const report_content& content) {
  std::string text = "# Results\n";
  for (const std::string& flag : content.flags) text += concat("\n**Flagged:** ", markdown_text(flag), "\n");
  for (const text_table& table : content.tables) {
    text += concat("\n## ", markdown_text(table.title), "\n\n");
    for (const std::string& line : table.conclusions) text += concat("- ", markdown_text(line), "\n");
    if (table.rows.empty()) continue;
    text += concat("\n| ", join(each_as(column_heads(table.columns), markdown_text), " | "), " |\n|");
    for (const text_column& c : table.columns) text += c.is_text ? "---|" : "--:|";
    for (const auto& row : table.rows) text += concat("\n| ", join(each_as(row, markdown_text), " | "), " |");
    text += "\n";
  }
  text += "\n## Method\n";
  for (const auto* paragraphs : {&content.methods, &content.notes}) {
    for (const std::string& paragraph : *paragraphs) text += concat("\n", markdown_text(paragraph), "\n");
  }
  return text;
}

/// In pieces that fit a page. A long label wraps.
inline std::string latex_table(const text_table& table) {
  constexpr std::size_t most_rows = 48;
  std::string layout;
  std::array<std::vector<std::string>, 2> heads;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const bool is_long = std::any_of(table.rows.begin(), table.rows.end(),
                                     [c](const auto& row) { return row[c].size() > 14; });
    layout += !table.columns[c].is_text ? "r" : is_long ? R"(>{\raggedright}p{0.2\linewidth})" : "l";
    const std::vector<std::string> words = each_as(split(table.columns[c].head, ' '), latex_text);
    heads[0].push_back(words[0]);
    heads[1].push_back(join({words.begin() + 1, words.end()}, " "));
  }
  std::string text;
  for (std::size_t first = 0; first < table.rows.size(); first += most_rows) {
    text += concat("\\begin{center}\\footnotesize\\setlength{\\tabcolsep}{3pt}\n\\begin{tabular}{@{}", layout,
                   "@{}}\n\\toprule\n", join(heads[0], " & "), "\\tabularnewline\n", join(heads[1], " & "),
                   "\\tabularnewline\n\\midrule\n");
    for (const auto& row :
         std::span(table.rows).subspan(first, std::min(most_rows, table.rows.size() - first)))
      text += join(each_as(row, latex_text), " & ") + "\\tabularnewline\n";
    text += "\\bottomrule\n\\end{tabular}\n\\end{center}\n";
  }
  return text;
}

inline std::string latex_report(const report_content& content) {
  std::string text = R"(% Compile this as it is, or \input it in a document that uses booktabs and array.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\collbenchend{}\else
\documentclass{article}\usepackage{booktabs,array}\usepackage[margin=25mm]{geometry}\def\collbenchend{\end{document}}\begin{document}\fi
)";
  for (const std::string& method : content.methods)
    text += concat("\n\\paragraph{Method.} ", latex_text(method), "\n");
  for (const std::string& flag : content.flags)
    text += concat("\n\\paragraph{Flagged.} ", latex_text(flag), "\n");
  for (const text_table& table : content.tables)
    text += concat("\n\\medskip\\noindent\\textbf{", latex_text(table.title), ".} ",
                   latex_text(join(table.conclusions, " ")), "\n", latex_table(table));
  return text + "\\collbenchend\n";
}

}  // namespace collbench::detail
