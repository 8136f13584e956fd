#pragma once

#include <string>
#include <vector>

#include "file/parquet/row_group_writer.h"
#include "storage/store.h"

namespace dredge::parquet {

/// A FileWriter lays out finished row groups as one Parquet file. The layout and the file must outlive it.
class FileWriter {
 public:
  FileWriter(const FileLayout& layout, OutputFile& file);

  void add(const EncodedRowGroup& group) { begin_adding(group)(); }
  /// Gives the group its place in the file. The result must run while the group lives, and before `finish`.
  [[nodiscard]] PendingWrite begin_adding(const EncodedRowGroup& group);
  /// Estimates the size that the file would have if it were finished at this point.
  [[nodiscard]] int64_t size() const;
  /// Writes the footer and finishes the file. The result has no `path`.
  NewFile finish();

 private:
  struct WrittenChunk {
    /// This is the chunk's encoded ColumnMetaData.
    std::string metadata;
    /// These extents count from the start of the file's column indexes and of its offset indexes,
    /// respectively.
    Extent column_index;
    Extent offset_index;
  };
  struct WrittenGroup {
    int64_t rows = 0;
    int64_t uncompressed = 0;
    Extent pages;
    std::vector<WrittenChunk> chunks;
  };

  WrittenChunk describe(size_t column, const EncodedChunk& chunk, int64_t offset, int64_t bloom_offset);
  [[nodiscard]] std::string footer() const;
  [[nodiscard]] ColumnStatistics column_statistics(size_t column) const;

  const FileLayout& layout_;
  OutputFile& file_;
  int64_t position_ = 0;
  int64_t rows_ = 0;
  int64_t metadata_bytes_ = 0;
  std::vector<WrittenGroup> groups_;
  std::string column_indexes_;
  std::string offset_indexes_;
  /// These two vectors have one element for each column.
  std::vector<Statistics> totals_;
  std::vector<int64_t> column_bytes_;
};

}  // namespace dredge::parquet
