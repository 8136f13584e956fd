#include "rewrite/output_series.h"

#include "runtime/processor_time.h"

namespace dredge {
namespace {

/// No file but the last is smaller than this share of the target. It is above what compaction calls small, so
/// that those files are not picked again.
constexpr double kSmallestOutput = 0.8;

}  // namespace

bool OutputSeries::wait_for_turn(size_t task) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return turn_ == task || abandoned_; });
  return !abandoned_;
}

PendingWrite OutputSeries::place(const parquet::EncodedRowGroup& group) {
  const CountTime alone(CountTime::alone);
  if (!open_) open_ = std::make_shared<OpenFile>(layout_, create_(), files_.emplace_back());
  open_->rows += group.rows;
  rows_left_ -= group.rows;
  return open_->writer.begin_adding(group);
}

void OutputSeries::add(size_t task, const parquet::EncodedRowGroup& group) {
  if (!wait_for_turn(task)) return;
  const CountTime alone(CountTime::alone);
  place(group)();
  if (is_full(group.bytes())) flushes_.start([file = std::move(open_)] { file->release(); });
}

bool OutputSeries::is_full(int64_t group_bytes) const {
  const auto size = static_cast<double>(open_->writer.size());
  const auto target = static_cast<double>(target_size_);
  const double with_the_rest =
      size * static_cast<double>(open_->rows + rows_left_) / static_cast<double>(open_->rows);
  return size + (static_cast<double>(group_bytes) / 2) >= target && size >= kSmallestOutput * target &&
         with_the_rest > kLargestOutput * target;
}

void OutputSeries::end_task(size_t task, bool is_last, parquet::EncodedRowGroup group,
                            MemoryBudget::Reservation memory) {
  if (!wait_for_turn(task)) return;
  PendingWrite write = group.rows > 0 ? place(group) : [] {};
  const bool closes = is_last || (group.rows > 0 && is_full(group.bytes()));
  const std::shared_ptr<OpenFile> file = closes ? std::move(open_) : open_;
  if (file && !closes) ++file->users;
  {
    const std::scoped_lock lock(mutex_);
    ++turn_;
  }
  turn_changed_.notify_all();
  if (!file) return;
  if (memory.bytes() == 0) {
    std::exchange(write, [] {})();
    group = {};
  }
  flushes_.start([file, write, held = std::pair(std::move(memory), std::move(group))]() mutable {
    {
      const CountTime shared(CountTime::shared);
      const auto freed_after_writing = std::move(held);
      write();
    }
    file->release();
  });
}

void OutputSeries::OpenFile::release() {
  if (--users > 0) return;
  result = writer.finish();
  result.path = created.path;
}

void OutputSeries::abandon() {
  {
    const std::scoped_lock lock(mutex_);
    abandoned_ = true;
  }
  turn_changed_.notify_all();
}

std::vector<NewFile> OutputSeries::files() && {
  flushes_.wait();
  return {std::make_move_iterator(files_.begin()), std::make_move_iterator(files_.end())};
}

}  // namespace dredge
