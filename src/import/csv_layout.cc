#include "import/csv_layout.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <span>
#include <tuple>

#include "base/column_names.h"
#include "base/text.h"
#include "import/names.h"

namespace dredge::input {
namespace {

constexpr size_t kSampleRows = 64;
constexpr size_t kSampleBytes = 4 * kMiB;
/// How far down the header may stand.
constexpr size_t kMostTitleRows = 32;

/// Whether it looks like a number, a date or a time, as names seldom do.
bool is_figure(const Cell& cell) {
  const std::string_view text = trim(cell.text).substr(trim(cell.text).starts_with('-') ? 1 : 0);
  return !text.empty() && is_digit(text.front()) && (is_digit(text.back()) || text.back() == 'Z');
}

bool is_filled(const Cell& cell) { return !trim(cell.text).empty(); }

struct SampleRow : CsvRow {
  size_t offset = 0;
  /// What stands above it is empty or a comment, or is a lone phrase in a file with commas.
  bool is_set_off = false;
  int64_t filled = 0;
  /// How many of its cells name a column. Without a table, 1 if it is set off and has words above figures.
  int64_t names = 0;

  [[nodiscard]] Cell at(size_t column) const { return column < cells().size() ? cells()[column] : Cell{}; }
  [[nodiscard]] bool has_figure() const { return std::ranges::any_of(cells(), is_figure); }
};

/// The first rows that are not empty, as one delimiter cuts them.
struct Sample {
  Sample(std::string_view text, size_t start, char cut_by, const Schema& table, const TextOptions& options)
      : delimiter(cut_by), end(start) {
    for (bool sets_off = false; end < std::min(text.size(), kSampleBytes) && rows.size() < kSampleRows;) {
      SampleRow row{{}, end, sets_off};
      const auto size = row.try_read(text.substr(end), delimiter, options.escape);
      // It is the wrong delimiter, or else reading the rows will report the fault.
      if (!size) break;
      end += *size;
      row.filled = std::ranges::count_if(row.cells(), is_filled);
      sets_off = row.filled == 0 || row.at(0).text.starts_with('#') ||
                 (row.filled == 1 && delimiter == ',' && row.at(0).text.contains(' '));
      if (row.filled > 0) rows.push_back(std::move(row));
    }
    std::set<std::string> names;
    for (const Field& field : table.fields) names.insert(lower_name(without_blanks(field.name)));
    const auto is_name = [&](const Cell& cell) {
      return names.contains(lower_name(without_blanks(cell.text)));
    };
    for (size_t i = 0; i < std::min(rows.size(), options.header ? 1 : kMostTitleRows); ++i) {
      const bool heads =
          rows[i].filled > 1 && !rows[i].has_figure() && i + 1 < rows.size() && rows[i + 1].has_figure();
      rows[i].names = names.empty() ? heads && (i == 0 || rows[i].is_set_off)
                                    : std::ranges::count_if(rows[i].cells(), is_name);
      if (rows[i].names > rows[header].names) header = i;
    }
  }

  [[nodiscard]] size_t width() const { return rows.empty() ? 0 : rows[header].cells().size(); }
  [[nodiscard]] std::span<const SampleRow> body() const { return std::span(rows).subspan(header + 1); }
  /// The higher, the likelier the delimiter.
  [[nodiscard]] std::tuple<int64_t, bool, bool> score() const {
    const auto is_even = [&](const SampleRow& row) { return row.cells().size() == width(); };
    return {rows.empty() ? -1 : rows[header].names, width() > 1,
            width() > 1 && std::ranges::all_of(body(), is_even)};
  }

  char delimiter;
  size_t end;
  std::vector<SampleRow> rows;
  size_t header = 0;
};

Sample best_sample(std::string_view text, const Schema& table, const TextOptions& options) {
  // Excel's way to name the delimiter.
  constexpr size_t kHint = std::string_view("sep=;").size();
  if (text.find_first_of("\r\n") == kHint && equals_ignoring_case(text.substr(0, kHint - 1), "sep="))
    return {text, kHint, options.delimiter.value_or(text[kHint - 1]), table, options};
  if (options.delimiter) return {text, 0, *options.delimiter, table, options};
  std::vector<Sample> samples;
  for (const char delimiter : {',', '\t', ';', '|'}) samples.emplace_back(text, 0, delimiter, table, options);
  // Only a header can prove another delimiter than the comma, but a table will show if that is the wrong one.
  if (options.header == false && !table.fields.empty()) return std::move(samples.front());
  Sample& best = *std::ranges::max_element(samples, {}, &Sample::score);
  if (best.width() > 1 && (std::ranges::count(samples, best.score(), &Sample::score) > 1 ||
                           (options.header == false && best.delimiter != ',')))
    refuse("it is not clear whether {} separates the fields; add --delimiter", excerpt({&best.delimiter, 1}));
  if (best.width() != 1 || options.header == false) return std::move(best);
  for (const auto& [delimiter, end, rows, header] : samples) {
    if (options.header || !table.fields.empty() || rows.size() < 3 || rows[1].filled < 2) continue;
    if (rows[1].cells().size() == rows[2].cells().size() &&
        (delimiter == ',' || rows[1].is_set_off || rows[2].has_figure()))
      refuse("{} could be a title or the only column's name; remove it, or add --header",
             excerpt(rows[0].at(0).text));
  }
  best.delimiter = '\n';
  return std::move(best);
}

void check_header(const Sample& sample, const Schema& table, bool is_from_spark) {
  const SampleRow& head = sample.rows[sample.header];
  for (const SampleRow& row : std::span(sample.rows).first(sample.header)) {
    const bool is_apart = row.filled == 1 || row.cells().size() < head.extent() || head.is_set_off;
    if (row.at(0).text.starts_with('#') || (row.names < row.filled && row.filled < head.filled && is_apart))
      continue;
    refuse(
        "the row that starts with {} stands above the header, and could be a title, a second header or data; "
        "remove it, or add --header or --no-header",
        excerpt(row.at(0).text));
  }
  // Spark writes no header unless it is asked to.
  if (table.fields.empty() && (is_from_spark || head.has_figure()))
    refuse("the first row could be the header or data; add --header or --no-header");
}

/// Whether some name has blanks around it, and so has each value below such a name.
bool is_padded(const SampleRow& head, std::span<const SampleRow> body) {
  bool padded = false;
  for (size_t column = 0; column < head.extent(); ++column) {
    const Cell name = head.at(column);
    if (!is_filled(name) || trim(name.text) == name.text || name.quoted) continue;
    padded = true;
    for (const SampleRow& row : body) {
      // In aligned columns, the longest value has no blanks behind it.
      const auto [value, quoted] = row.at(column);
      if (!quoted && !value.empty() && trim(value) == value && value.size() != name.text.size()) return false;
    }
  }
  return padded;
}

void find_quoting(const SampleRow& head, std::span<const SampleRow> body, CsvLayout& layout) {
  const auto is_simple = [](const Cell& name) {
    return !name.text.empty() && name.text.find_first_of(",;\"'\t\r\n") == std::string_view::npos;
  };
  if (!std::ranges::all_of(head.cells(), &Cell::quoted) || std::ranges::none_of(head.cells(), is_simple))
    return;
  constexpr std::array<std::string_view, 6> kWordsOfR{"NA", "TRUE", "FALSE", "NaN", "Inf", "-Inf"};
  auto cells = body | std::views::transform(&SampleRow::cells) | std::views::join;
  layout.quotes_all = std::ranges::all_of(cells, &Cell::quoted) && !layout.has_row_names;
  layout.quotes_text = std::ranges::all_of(cells, [&](const Cell& cell) {
    return cell.quoted || is_figure(cell) || std::ranges::contains(kWordsOfR, cell.text);
  });
}

/// pandas numbers its rows from 0 and R from 1, in a first column that has no name.
void find_row_names(std::span<const SampleRow> body, const Schema& table, CsvLayout& layout) {
  if (std::ranges::none_of(body, [](const SampleRow& row) { return is_filled(row.at(0)); })) return;
  layout.has_row_names = true;
  layout.first_row_number = body.front().at(0).text == "0" ? 0 : 1;
  for (int64_t next = *layout.first_row_number; const SampleRow& row : body) {
    if (row.at(0).text != std::to_string(next++) || find_named(table.fields, kUnnamedColumn) != nullptr)
      layout.first_row_number.reset();
  }
}

}  // namespace

CsvLayout find_layout(std::string_view text, const Schema& table, const TextOptions& options,
                      bool is_from_spark) {
  const Sample sample = best_sample(text, table, options);
  CsvLayout layout{.dialect = {.delimiter = sample.delimiter, .escape = options.escape.value_or('"')},
                   .is_escape_known = options.escape.has_value(),
                   .is_from_spark = is_from_spark,
                   .has_crlf = text.substr(0, text.find('\n')).ends_with('\r')};
  if (options.header == false) {
    for (const Field& field : table.fields) layout.names.push_back(field.name);
    for (size_t i = 0; i < std::max<size_t>(sample.width(), 1) && table.fields.empty(); ++i)
      layout.names.push_back("_c" + std::to_string(i));
    return layout;
  }
  layout.start = sample.rows.empty() ? sample.end : sample.rows[sample.header].offset;
  if (sample.rows.empty()) return layout;
  const SampleRow& head = sample.rows[sample.header];
  if (!options.header) check_header(sample, table, is_from_spark);
  layout.is_foreign = !options.header && !table.fields.empty() && head.names == 0;
  layout.padded = is_padded(head, sample.body());
  if (!is_filled(head.at(0))) find_row_names(sample.body(), table, layout);
  find_quoting(head, sample.body(), layout);
  return layout;
}

}  // namespace dredge::input
