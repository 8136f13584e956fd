#include <algorithm>
#include <iterator>

#include "base/column_names.h"
#include "base/spreadsheet.h"
#include "base/text.h"
#include "import/csv_escape.h"
#include "import/names.h"
#include "import/records.h"
#include "import/text_source.h"

namespace dredge::input {
namespace {

using Kind = Datum::Kind;

class CsvRecords final : public Records {
 public:
  CsvRecords(const InputFile& file, CsvLayout& layout, std::span<const std::string> nulls)
      : file_(file), source_(file), layout_(layout), nulls_(nulls), names_(layout.names) {
    source_.advance(layout_.start);
    try {
      if (names_.empty()) read_header();
    } catch (...) {
      rethrow_at_line(line_);
    }
    record_.push_back({.kind = Kind::object});
    for (const std::string& name : names_) {
      if (!name.empty()) record_.push_back({.key = name});
    }
    record_.front().span = static_cast<uint32_t>(record_.size());
  }

  const Datum* next() override {
    if (layout_.is_foreign) {
      refuse(
          "{} names no column of the table, so it may be a row; add --no-header to take the table's columns "
          "in their order, or else --header or --delimiter",
          excerpt(header_text_));
    }
    do {
      if (!read_row()) return nullptr;
    } while (is_empty_row());
    if (repeats_header()) {
      refuse(
          "the header stands here again, as in files that were joined; remove it, or quote a field if it is "
          "data");
    }
    const std::vector<Cell>& cells = row_.cells();
    if (cells.size() < names_.size()) {
      refuse("the row has {} where {} are due, so column {} is missing; add it, or check --delimiter",
             counted(std::ssize(cells), "field"), names_.size(), excerpt(names_[cells.size()]));
    }
    if (layout_.first_row_number && cells[0].text != std::to_string(*layout_.first_row_number + rows_++)) {
      refuse(
          "the first column has no name, and holds {}, which is not the row's number; name it, or leave it "
          "out",
          excerpt(cells[0].text));
    }
    Datum* value = std::next(record_.data());
    for (size_t i = layout_.first_row_number ? 1 : 0; i < cells.size(); ++i) {
      if (i < names_.size() && !names_[i].empty()) {
        value->text = text_of(cells[i]);
        value->kind = is_null(cells[i], value->text) ? Kind::null : Kind::cell;
        ++value;
      } else if (!trim(cells[i].text).empty()) {
        refuse(
            "field {} holds {}, but the header has no name for it; name the column, or put quotes around any "
            "value that holds {}, or check --delimiter",
            i + 1, excerpt(cells[i].text), excerpt({&layout_.dialect.delimiter, 1}));
      }
    }
    return record_.data();
  }

  [[nodiscard]] int64_t line() const override { return line_; }
  [[nodiscard]] const Datum* header() const override { return record_.data(); }

 private:
  bool read_row() {
    const std::string_view text = source_.ahead();
    line_ = source_.line();
    if (text.empty()) return false;
    const size_t size = cut_row(text);
    if (!is_utf8(text.substr(0, size))) {
      for (const Cell& cell : row_.cells()) check_utf8(cell.text);
    }
    row_text_ = trim(without_byte_order_mark(text.substr(0, size)));
    source_.advance(size);
    return true;
  }

  /// Both escapes read a row without a backslash alike, or else only one can, so most files need no more.
  size_t cut_row(std::string_view text) {
    if (!layout_.is_escape_known) {
      const auto size = row_.try_read(text, layout_.dialect.delimiter, '"');
      if (size && !text.substr(0, *size).contains('\\')) return *size;
      layout_.dialect.escape = find_escape(file_, layout_);
      layout_.is_escape_known = true;
    }
    return row_.read(text, layout_.dialect);
  }

  void read_header() {
    if (!read_row()) refuse("the file is empty; it needs a header that names the columns");
    header_text_ = row_text_;
    for (size_t i = 0; i < row_.extent(); ++i) {
      const std::string_view name = text_of(row_.cells()[i]);
      names_.emplace_back(without_blanks(name).empty() ? "" : name);
    }
    if (layout_.has_row_names && !layout_.first_row_number) names_.front() = kUnnamedColumn;
  }

  /// Perhaps in another order or letter case.
  [[nodiscard]] bool repeats_header() const {
    const auto is_name = [&](const Cell& cell) {
      const auto is_this = [text = trim(cell.text)](const std::string& name) {
        return same_name(text, trim(name));
      };
      return !cell.quoted && std::ranges::any_of(names_, is_this);
    };
    const std::vector<Cell>& cells = row_.cells();
    return row_text_ == header_text_ || (names_.size() > 1 && std::ranges::all_of(cells, is_name) &&
                                         std::ranges::adjacent_find(cells, {}, &Cell::text) == cells.end());
  }

  /// Spreadsheets save their empty rows as delimiters alone, but to Spark that is a row of nulls.
  [[nodiscard]] bool is_empty_row() const {
    if (layout_.is_from_spark && row_.cells().size() > 1) return false;
    return std::ranges::all_of(row_.cells(), [&](const Cell& cell) { return is_vacant(cell); });
  }

  [[nodiscard]] bool is_null(const Cell& cell, std::string_view text) const {
    if (text.empty()) return is_vacant(cell);
    if (nulls_.empty()) return layout_.quotes_text && !cell.quoted && text == "NA";
    return (!cell.quoted || layout_.quotes_all) && std::ranges::contains(nulls_, text);
  }

  [[nodiscard]] bool is_vacant(const Cell& cell) const {
    return cell.quoted ? layout_.quotes_all && cell.text.empty() : trim(cell.text).empty();
  }

  [[nodiscard]] std::string_view text_of(const Cell& cell) const {
    if (!cell.quoted) return layout_.padded ? trim(cell.text) : cell.text;
    // `scan` guards formulas with an apostrophe. Spark and R do not, so theirs are part of the text.
    const bool is_guarded = cell.text.starts_with('\'') && looks_like_formula(cell.text);
    return cell.text.substr(is_guarded && !layout_.is_from_spark && !layout_.quotes_text ? 1 : 0);
  }

  const InputFile& file_;
  TextSource source_;
  CsvLayout& layout_;
  std::span<const std::string> nulls_;
  CsvRow row_;
  std::string_view row_text_;
  std::string header_text_;
  /// Empty for a column without a name, which must have no values either.
  std::vector<std::string> names_;
  std::vector<Datum> record_;
  int64_t rows_ = 0;
  int64_t line_ = 1;
};

}  // namespace

std::unique_ptr<Records> csv_records(const InputFile& file, CsvLayout& layout,
                                     std::span<const std::string> nulls) {
  return std::make_unique<CsvRecords>(file, layout, nulls);
}

}  // namespace dredge::input
