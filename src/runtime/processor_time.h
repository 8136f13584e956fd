#pragma once

#include <chrono>

namespace dredge {

/// ProcessorTime is what the process has used so far. More cores shorten only the part that is not `alone`.
struct ProcessorTime {
  std::chrono::duration<double> all;
  /// This part was spent outside loops that threads share, or in a turn that other threads may wait for.
  std::chrono::duration<double> alone;
};

ProcessorTime processor_time();

/// While a CountTime lives, it decides how its thread's processor time is counted.
class CountTime {
 public:
  enum Kind : bool { alone, shared };

  explicit CountTime(Kind kind);
  CountTime(const CountTime&) = delete;
  CountTime& operator=(const CountTime&) = delete;
  ~CountTime();

 private:
  Kind before_;
};

}  // namespace dredge
