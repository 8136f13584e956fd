#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dredge/report.h"

struct ArrowArrayStream;

namespace dredge {

enum class TableFormat { delta, iceberg };
enum class InputFormat { parquet, csv, jsonl, arrow };

/// How files of text were written. What is unset is told from each file, which is refused if that is in
/// doubt.
struct TextOptions {
  /// CSV: what stands between fields.
  std::optional<char> delimiter;
  /// CSV: what stands in front of a quote inside quotes: a backslash as in Spark, or a second quote.
  std::optional<char> escape;
  /// CSV: the fields that mean null, besides the empty one.
  std::vector<std::string> nulls;
  /// CSV: whether the first row names the columns. If it does not, they are the table's, in its order.
  std::optional<bool> header;
  /// A pattern as in Spark or `strftime`, such as `dd/MM/yyyy` or `%d/%m/%Y`.
  std::optional<std::string> date_format;
  /// The decimal mark: a point or a comma.
  std::optional<char> decimal;

  bool operator==(const TextOptions&) const = default;
};

struct CreateOptions {
  std::optional<TableFormat> format;
  /// Columns as in Spark's CREATE TABLE: `id bigint not null, tags array<string>`.
  std::optional<std::string> schema;
  /// A file, or a folder of files, whose columns the table takes, in place of `schema`.
  std::optional<std::string> like;
  /// Columns, or for Iceberg also transforms such as `days(ts)`.
  std::vector<std::string> partition_by;
  std::map<std::string, std::string> properties;
  /// With a catalog: where the table's files go, in place of the catalog's choice.
  std::optional<std::string> location;
  /// The format of `like`. Unset goes by its extension.
  std::optional<InputFormat> like_format;
  /// How `like` was written.
  TextOptions text;
};

/// Makes an empty table. Refuses if there is one.
Report create(const std::string& table, const CreateOptions& create, const Options& options = {});

struct AppendOptions {
  /// Files, or folders of files. `-` is standard input.
  std::vector<std::string> files;
  /// Unset goes by each file's extension.
  std::optional<InputFormat> format;
  /// Whether to add columns and widen types to fit the rows. Unset leaves it to autoMerge.
  std::optional<bool> merge_schema;
  /// Rows from Arrow's C stream interface, in place of `files`. The caller releases it afterwards.
  ArrowArrayStream* stream = nullptr;
  TextOptions text;
};

/// Adds the rows of all the files in one commit, or none of them.
Report append(const std::string& table, const AppendOptions& append, const Options& options = {});

}  // namespace dredge
