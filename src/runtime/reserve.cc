#include "runtime/reserve.h"

#include <algorithm>
#include <mutex>

#include "base/working_memory.h"

namespace dredge {

MemoryBudget::Reservation reserve_estimate(const Workers& workers, int64_t least, int64_t most) {
  return workers.reserve(std::min(least, working_memory(workers.memory_limit())), most);
}

void for_each_reserving(const Workers& workers, std::string_view phase, size_t count,
                        const std::function<int64_t(size_t)>& estimate,
                        const std::function<void(size_t, MemoryBudget::Reservation&)>& work) {
  std::mutex mutex;
  size_t next = 0;
  // The loop's own index is not used, because threads may reach the lock in another order than they got it.
  workers.for_each(phase, count, [&](size_t) {
    std::unique_lock lock(mutex);
    MemoryBudget::Reservation reservation = reserve_estimate(workers, estimate(next));
    const size_t index = next++;
    lock.unlock();
    work(index, reservation);
  });
}

}  // namespace dredge
