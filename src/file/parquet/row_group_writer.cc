#include "file/parquet/row_group_writer.h"

#include <algorithm>
#include <utility>

namespace dredge::parquet {

int64_t EncodedRowGroup::bytes() const {
  int64_t total = 0;
  for (const EncodedChunk& chunk : chunks) total += chunk.bytes() + std::ssize(chunk.bloom_filter);
  return total;
}

RowGroupWriter::RowGroupWriter(const FileLayout& layout, RowGroupLimit limit, WriteLimits memory,
                               std::function<void(EncodedRowGroup)> emit)
    : layout_(layout), limit_(limit), emit_(std::move(emit)), buffers_(memory) {
  start();
}

void RowGroupWriter::start() {
  rows_ = 0;
  columns_.clear();
  columns_.reserve(layout_.leaves.size());
  for (size_t i = 0; i < layout_.leaves.size(); ++i) columns_.emplace_back(layout_, i, buffers_);
  buffers_.start_row_group();
  held_by_.assign(columns_.size(), 0);
  held_ = 0;
  most_held_ = buffers_.limits().open_columns;
}

void RowGroupWriter::recount(size_t column) {
  const int64_t bytes = columns_[column].page_memory() + columns_[column].dictionary_memory();
  held_ += bytes - std::exchange(held_by_[column], bytes);
}

void RowGroupWriter::account_for(size_t column) {
  recount(column);
  if (held_ <= most_held_) return;
  const int64_t limit = buffers_.limits().open_columns;
  const int64_t share = std::max(limit / std::ssize(columns_), 4 * kKiB);
  // Short pages cost little, whereas a column without its dictionary may take many times the space.
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].page_memory() > share / 4) columns_[i].end_page_early();
    recount(i);
  }
  for (size_t i = 0; i < columns_.size() && held_ > limit / 4 * 3; ++i) {
    if (columns_[i].dictionary_memory() > share / 2) columns_[i].end_dictionary();
    recount(i);
  }
  // With very many columns even the least that each holds can pass the limit.
  most_held_ = std::max(limit, held_ + (limit / 4));
}

int64_t RowGroupWriter::bytes() const {
  int64_t total = 0;
  for (const ChunkWriter& column : columns_) total += column.bytes();
  return total;
}

void RowGroupWriter::count_rows(int64_t rows) {
  rows_ += rows;
  int64_t encoded = 0;
  for (const ChunkWriter& column : columns_) encoded += column.encoded_bytes();
  if (encoded > limit_.bytes + (limit_.bytes / 2)) flush();
}

void RowGroupWriter::add(const Batch& batch) {
  const int64_t step = std::max<int64_t>(1, limit_.bytes / 4 * batch.rows / (batch.bytes() + 1));
  std::vector<ColumnCursor> cursors(columns_.size());
  for (int64_t left = batch.rows; left > 0;) {
    if (rows_ >= limit_.rows || bytes() >= limit_.bytes) flush();
    const int64_t rows = std::min({left, step, limit_.rows - rows_});
    left -= rows;
    rows_ += rows;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = batch.columns[i];
      const ColumnCursor to = left > 0 ? skip_rows(layout_.leaves[i], column, cursors[i], rows)
                                       : ColumnCursor{.entry = column.defs.size()};
      columns_[i].add(column, cursors[i], to.entry);
      cursors[i] = to;
      account_for(i);
    }
  }
}

void RowGroupWriter::flush() {
  if (rows_ > 0) emit_(take());
}

EncodedRowGroup RowGroupWriter::take() {
  if (rows_ == 0) return {};
  EncodedRowGroup group{.rows = rows_};
  for (size_t i = 0; i < columns_.size(); ++i) {
    int64_t rows = 0;
    for (const EncodedPage& page : group.chunks.emplace_back(columns_[i].finish()).pages) rows += page.rows;
    if (rows != rows_) {
      damaged("column {} came to {} rows where the others have {}", layout_.leaves[i].dotted_name(), rows,
              rows_);
    }
  }
  start();
  return group;
}

}  // namespace dredge::parquet
