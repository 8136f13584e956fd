#include "import/csv_escape.h"

#include "import/names.h"
#include "import/text_source.h"

namespace dredge::input {
namespace {

struct EscapeTrial {
  /// Rows of the wrong length and stray escapes. The sooner the text breaks off, the more that counts.
  int64_t faults = 0;
  /// The first field in quotes that holds a backslash, and its line.
  std::string doubt;
  /// Whether the first row ends in CRLF, as RFC 4180 asks and Spark does not do.
  bool has_crlf = false;
};

EscapeTrial try_escape(const InputFile& file, const CsvLayout& layout, char escape) {
  TextSource source(file);
  source.advance(layout.start);
  EscapeTrial trial;
  CsvRow row;
  size_t width = 0;
  for (std::string_view text; !(text = source.ahead()).empty();) {
    const auto size = row.try_read(text, layout.dialect.delimiter, escape);
    if (!size) return {.faults = INT64_MAX - source.line()};
    if (width == 0 && row.extent() > 0) {
      width = row.cells().size();
      trial.has_crlf = text.substr(0, *size).ends_with("\r\n");
    }
    if (row.stray_escapes() > 0 || (row.extent() > 0 && row.cells().size() != width)) ++trial.faults;
    for (const Cell& cell : row.cells()) {
      if (trial.doubt.empty() && cell.quoted && cell.text.contains('\\'))
        trial.doubt = fmt::format("{} in line {}", excerpt(cell.text), source.line());
    }
    source.advance(*size);
  }
  return trial;
}

}  // namespace

char find_escape(const InputFile& file, const CsvLayout& layout) {
  const EscapeTrial doubled = try_escape(file, layout, '"');
  if (doubled.faults == 0 && doubled.doubt.empty()) return '"';
  const EscapeTrial backslash = try_escape(file, layout, '\\');
  if (backslash.faults != doubled.faults) return backslash.faults < doubled.faults ? '\\' : '"';
  if (layout.is_from_spark) return '\\';
  if (doubled.doubt.empty() || doubled.has_crlf) return '"';
  refuse(
      R"(the backslashes of {} could be text or escapes; add --escape '\' if Spark wrote the file, or else --escape '"')",
      doubled.doubt);
}

}  // namespace dredge::input
