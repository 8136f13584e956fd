#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dredge/write.h"
#include "import/csv_row.h"
#include "model/schema.h"

namespace dredge::input {

/// The name that Spark gives the first column of a file that has none for it.
constexpr std::string_view kUnnamedColumn = "_c0";

/// How a file of CSV was saved.
struct CsvLayout {
  CsvDialect dialect;
  /// Until it is, no row has been read that depends on it.
  bool is_escape_known = false;
  /// Where the header starts, or the first row if there is none. Titles, and empty rows, come before it.
  size_t start = 0;
  /// The names of the columns, if the file has no header.
  std::vector<std::string> names;
  /// The first column has values but no name. If it only numbers the rows, this is the first row's number.
  bool has_row_names = false;
  std::optional<int64_t> first_row_number;
  /// Blanks stand around the fields, and are no part of them.
  bool padded = false;
  /// Every field is in quotes, so `""` is all that a null can be.
  bool quotes_all = false;
  /// All text is in quotes, as R writes it, so a bare `NA` is no text.
  bool quotes_text = false;
  /// The file is named as Spark names the parts of its output.
  bool is_from_spark = false;
  /// The first line ends in CRLF, as RFC 4180 asks and Spark's does not.
  bool has_crlf = false;
  /// The table has columns, and the header names none of them, so it may well be a row.
  bool is_foreign = false;
};

/// Goes by `options`, then by the first rows of `text` and the table's names. Throws Error(refused) if they
/// leave the header or the delimiter in doubt.
CsvLayout find_layout(std::string_view text, const Schema& table, const TextOptions& options,
                      bool is_from_spark);

}  // namespace dredge::input
