#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "runtime/workers.h"

/// This header reserves memory by estimates. An estimate errs on the high side, so one that is over the limit
/// is not refused: the work gets all the memory, and runs alone.
namespace dredge {

/// Waits for `least` bytes, and takes up to `most` if they are free.
[[nodiscard]] MemoryBudget::Reservation reserve_estimate(const Workers& workers, int64_t least,
                                                         int64_t most = 0);

/// Works like `Workers::for_each`, and holds a reservation of `estimate(i)` bytes during each call, or for
/// as long as the call keeps it. The
/// reservations are taken in order, so a call may wait for an earlier one.
void for_each_reserving(const Workers& workers, std::string_view phase, size_t count,
                        const std::function<int64_t(size_t)>& estimate,
                        const std::function<void(size_t, MemoryBudget::Reservation&)>& work);

}  // namespace dredge
