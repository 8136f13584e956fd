#include "runtime/workers.h"

#include <exception>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "runtime/processor_time.h"

namespace dredge {

/// A Loop is one call of `for_each`. Between two calls of the work it takes on or lets go of helpers, so that
/// its number of threads follows the number of open tables.
class Workers::Loop {
 public:
  Loop(const Workers& workers, std::string_view phase, size_t count, const std::function<void(size_t)>& work)
      : workers_(workers),
        phase_(workers.progress_ ? phase : ""),
        count_(count),
        work_(work),
        most_threads_(workers.threads()) {}

  void run() {
    drain(false);
    std::unique_lock lock(mutex_);
    std::vector<ThreadPool::Job> helpers = std::move(helpers_);
    lock.unlock();
    helpers.clear();
    if (!failure_) return;
    if (!phase_.empty()) report(count_);
    std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] int share() const {
    const Runtime& runtime = *workers_.runtime_;
    // Work for the whole run is not held to a share, since its tables may all be waiting for it.
    const int tables = workers_.table_ ? std::max(runtime.memory.tenants(), 1) : 1;
    return std::min(most_threads_.load(), (runtime.capacity.*workers_.kind_ + tables - 1) / tables);
  }

  [[nodiscard]] int64_t helpers_wanted() const {
    // The thread that asks is about to take the next call itself.
    const auto left = static_cast<int64_t>(count_ - std::min(count_, next_.load())) - 1;
    return std::min<int64_t>(share() - threads_, left);
  }

  void take_on_helpers() {
    if (helpers_wanted() <= 0) return;
    const std::scoped_lock lock(mutex_);
    const int64_t wanted = helpers_wanted();
    if (wanted <= 0) return;
    helpers_.reserve(helpers_.size() + wanted);
    // They are counted first, so that none of them takes on more.
    threads_ += static_cast<int>(wanted);
    std::vector<ThreadPool::Job> started = workers_.pool().start_up_to(wanted, [this] { drain(true); });
    if (std::ssize(started) < wanted)
      most_threads_ = threads_ -= static_cast<int>(wanted - std::ssize(started));
    for (ThreadPool::Job& helper : started) helpers_.push_back(std::move(helper));
  }

  bool is_surplus() {
    if (threads_ <= share()) return false;
    const std::scoped_lock lock(mutex_);
    if (threads_ <= share()) return false;
    --threads_;
    return true;
  }

  void drain(bool is_helper) {
    std::optional<CountTime> counted;
    if (count_ > 1 && workers_.threads() > 1) counted.emplace(CountTime::shared);
    try {
      while (!is_helper || !is_surplus()) {
        // This is checked before an index is claimed, because later work may wait for a claimed one to run.
        workers_.check_stop();
        take_on_helpers();
        const size_t i = next_++;
        if (i >= count_) return;
        work_(i);
        if (phase_.empty()) continue;
        const std::scoped_lock lock(mutex_);
        report(++done_);
      }
    } catch (...) {
      next_ = count_;
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void report(size_t done) const {
    workers_.progress_(phase_, static_cast<int64_t>(done), static_cast<int64_t>(count_));
  }

  const Workers& workers_;
  std::string_view phase_;
  size_t count_;
  const std::function<void(size_t)>& work_;
  std::atomic<size_t> next_ = 0;
  std::atomic<int> threads_ = 1;
  std::atomic<int> most_threads_;

  std::mutex mutex_;
  std::vector<ThreadPool::Job> helpers_;
  size_t done_ = 0;
  std::exception_ptr failure_;
};

Workers::Workers(std::shared_ptr<Runtime> runtime, ProgressCallback progress, const std::atomic<bool>* stop)
    : runtime_(std::move(runtime)), progress_(std::move(progress)), stop_(stop) {}

Workers Workers::for_table() const {
  Workers workers = *this;
  workers.table_ = std::make_shared<MemoryBudget::Tenant>(runtime_->memory, [&] { check_stop(); });
  return workers;
}

Workers Workers::at_most(int64_t threads) const {
  Workers workers = *this;
  workers.most_threads_ = static_cast<int>(std::clamp<int64_t>(threads, 1, this->threads()));
  return workers;
}

Workers Workers::of_kind(int Capacity::* kind) const {
  Workers workers = *this;
  workers.kind_ = kind;
  return workers;
}

Workers Workers::unstoppable() const {
  Workers workers = *this;
  workers.is_stoppable_ = false;
  return workers;
}

Workers Workers::until(Instant deadline) const {
  Workers workers = *this;
  workers.deadline_ = deadline;
  return workers;
}

Workers Workers::stoppable() const {
  Workers workers = *this;
  workers.is_stoppable_ = true;
  return workers;
}

Workers Workers::without_progress() const {
  Workers workers = *this;
  workers.progress_ = {};
  return workers;
}

bool Workers::is_stopping() const {
  return is_stoppable_ && (runtime_->is_cancelled.load(std::memory_order_relaxed) ||
                           (stop_ != nullptr && stop_->load(std::memory_order_relaxed)) ||
                           (deadline_ != Instant::max() && Instant::clock::now() >= deadline_));
}

void Workers::check_stop() const {
  if (is_stopping())
    fail(ErrorKind::interrupted, "interrupted; the table is intact, and the next run finishes the job");
}

void Workers::for_each(std::string_view phase, size_t count, const std::function<void(size_t)>& work) const {
  Loop(*this, phase, count, work).run();
}

MemoryBudget::Reservation Workers::reserve(int64_t least, int64_t most) const {
  return runtime_->memory.reserve(least, most, [&] { check_stop(); });
}

void Workers::keep_metadata(int64_t bytes) const {
  try {
    if (table_) table_->grow_to(bytes, [&] { stoppable().check_stop(); });
  } catch (const Error&) {
    return;
  }
}

}  // namespace dredge
