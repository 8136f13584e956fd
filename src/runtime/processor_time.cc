#include "runtime/processor_time.h"

#include <atomic>
#include <ctime>
#include <utility>

namespace dredge {
namespace {

std::chrono::nanoseconds used_by(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::atomic<int64_t>& shared_nanoseconds() {
  static std::atomic<int64_t> total = 0;
  return total;
}

/// Counts this thread's time as `kind` from now on, and returns what it was counted as.
CountTime::Kind count_as(CountTime::Kind kind) {
  thread_local CountTime::Kind current = CountTime::alone;
  thread_local std::chrono::nanoseconds since;
  if (kind == current) return kind;
  const auto now = used_by(CLOCK_THREAD_CPUTIME_ID);
  if (current == CountTime::shared) shared_nanoseconds() += (now - since).count();
  since = now;
  return std::exchange(current, kind);
}

}  // namespace

ProcessorTime processor_time() {
  const auto all = used_by(CLOCK_PROCESS_CPUTIME_ID);
  return {.all = all, .alone = all - std::chrono::nanoseconds(shared_nanoseconds())};
}

CountTime::CountTime(Kind kind) : before_(count_as(kind)) {}
CountTime::~CountTime() { count_as(before_); }

}  // namespace dredge
