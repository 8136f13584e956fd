#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "file/parquet/file_writer.h"
#include "runtime/background.h"
#include "runtime/memory_budget.h"

namespace dredge {

/// A CreatedFile is a file that has just been created, with its path as the table will record it.
struct CreatedFile {
  std::string path;
  std::unique_ptr<OutputFile> file;
};

/// An OutputSeries writes the output files of one merge set. Numbered tasks build row groups in parallel and
/// take turns to give them their places. A file ends where its real size comes closest to the target.
class OutputSeries {
 public:
  /// `rows` is how many are to come in all. `flushes` waits for the disk.
  OutputSeries(const parquet::FileLayout& layout, int64_t target_size, int64_t rows,
               std::function<CreatedFile()> create, Background& flushes)
      : layout_(layout),
        target_size_(target_size),
        rows_left_(rows),
        create_(std::move(create)),
        flushes_(flushes) {}

  /// Writes a task's row group, after waiting until the earlier tasks have ended.
  void add(size_t task, const parquet::EncodedRowGroup& group);
  /// Adds the task's last row group, which may have no rows. The next task's turn begins before it is
  /// written. If `memory` covers the group, it is written in the background.
  void end_task(size_t task, bool is_last, parquet::EncodedRowGroup group,
                MemoryBudget::Reservation memory = {});
  /// Makes every waiting task return without writing, after one has failed.
  void abandon();

  /// Waits until the files are durable, and returns them. Call it after the last task has ended.
  std::vector<NewFile> files() &&;

 private:
  struct OpenFile {
    OpenFile(const parquet::FileLayout& layout, CreatedFile new_file, NewFile& slot)
        : created(std::move(new_file)), writer(layout, *created.file), result(slot) {}

    /// Ends one use, and finishes the file if it was the last. A file with a failed write is thus never
    /// finished.
    void release();

    CreatedFile created;
    parquet::FileWriter writer;
    NewFile& result;
    int64_t rows = 0;
    /// This counts the pending writes, and one more while the file takes row groups.
    std::atomic<int> users = 1;
  };

  bool wait_for_turn(size_t task);
  [[nodiscard]] bool is_full(int64_t group_bytes) const;
  PendingWrite place(const parquet::EncodedRowGroup& group);

  const parquet::FileLayout& layout_;
  int64_t target_size_;
  int64_t rows_left_;
  std::function<CreatedFile()> create_;
  Background& flushes_;

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  size_t turn_ = 0;
  bool abandoned_ = false;

  // Only the task whose turn it is touches these.
  std::shared_ptr<OpenFile> open_;
  std::deque<NewFile> files_;
};

/// A file may grow to this multiple of the target size, to spare the series a small last file.
constexpr double kLargestOutput = 1.25;

}  // namespace dredge
