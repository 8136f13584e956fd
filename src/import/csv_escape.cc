#include "import/csv_escape.h"

#include "import/text_source.h"

namespace dredge::input {
namespace {

/// Counts the rows that have the wrong length or a stray escape. If the text breaks off, the count is huge,
/// and the more so the sooner it does. Sets `matters` if a field in quotes holds a backslash.
int64_t count_faults(const InputFile& file, const CsvLayout& layout, char escape, bool& matters) {
  TextSource source(file);
  source.advance(layout.start);
  CsvRow row;
  int64_t faults = 0;
  for (size_t width = 0; !source.ahead().empty();) {
    const auto size = row.try_read(source.ahead(), layout.dialect.delimiter, escape);
    if (!size) return INT64_MAX - source.line();
    if (width == 0 && row.extent() > 0) width = row.cells().size();
    if (row.stray_escapes() > 0 || (row.extent() > 0 && row.cells().size() != width)) ++faults;
    for (const Cell& cell : row.cells()) matters = matters || (cell.quoted && cell.text.contains('\\'));
    source.advance(*size);
  }
  return faults;
}

}  // namespace

char find_escape(const InputFile& file, const CsvLayout& layout) {
  bool matters = false;
  const int64_t with_quotes = count_faults(file, layout, '"', matters);
  if (with_quotes == 0 && !matters) return '"';
  const int64_t with_backslashes = count_faults(file, layout, '\\', matters);
  if (with_backslashes != with_quotes) return with_backslashes < with_quotes ? '\\' : '"';
  if (layout.is_from_spark || layout.has_crlf || !matters) return layout.is_from_spark ? '\\' : '"';
  refuse(R"(a backslash could be text or an escape; add --escape '\' if Spark wrote it, else --escape '"')");
}

}  // namespace dredge::input
