#pragma once

#include <functional>
#include <vector>

#include "file/parquet/chunk_writer.h"

namespace dredge::parquet {

struct EncodedRowGroup {
  int64_t rows = 0;
  std::vector<EncodedChunk> chunks;

  [[nodiscard]] int64_t bytes() const;
};

/// A row group is full when it reaches either of these limits.
struct RowGroupLimit {
  int64_t rows = FileLayout::kRowGroupRows;
  int64_t bytes = 32 * kMiB;
};

/// A RowGroupWriter builds row groups, one after another, and hands each to `emit`.
class RowGroupWriter {
 public:
  RowGroupWriter(const FileLayout& layout, RowGroupLimit limit, WriteLimits memory,
                 std::function<void(EncodedRowGroup)> emit);
  // A writer cannot be copied or moved, because its columns point to its buffers.
  RowGroupWriter(const RowGroupWriter&) = delete;
  RowGroupWriter& operator=(const RowGroupWriter&) = delete;
  ~RowGroupWriter() = default;

  /// Returns one column's writer, for adding whole rows to the columns one by one. The caller must call
  /// `account_for` after each column, and then pass the number of added rows to `count_rows`.
  ChunkWriter& column(size_t index) { return columns_[index]; }
  /// Counts the memory that a column holds, and ends pages and dictionaries early if all hold too much.
  void account_for(size_t column);
  /// Records rows that were added through `column`. The caller chose the row group's rows, so this ends the
  /// row group only if it has swollen far past the byte limit.
  void count_rows(int64_t rows);

  /// Adds the batch's rows, and ends row groups as they fill.
  void add(const Batch& batch);
  /// Ends the current row group, if it has rows.
  void flush();
  /// Ends the current row group, and returns it instead of handing it on. It may have no rows.
  EncodedRowGroup take();

 private:
  void start();
  void recount(size_t column);
  [[nodiscard]] int64_t bytes() const;

  const FileLayout& layout_;
  RowGroupLimit limit_;
  std::function<void(EncodedRowGroup)> emit_;
  WriteBuffers buffers_;
  std::vector<ChunkWriter> columns_;
  /// `held_` is the sum of `held_by_`, which has an element for each column.
  std::vector<int64_t> held_by_;
  int64_t held_ = 0;
  int64_t most_held_ = 0;
  int64_t rows_ = 0;
};

}  // namespace dredge::parquet
