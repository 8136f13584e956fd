#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

namespace dredge::iceberg {

struct Manifest;
struct ManifestFile;

/// A ManifestCache keeps the entries of data manifests without their metrics, packed into about a hundred
/// bytes each. A manifest never changes, and each step of a run goes through all of them. It is safe to call
/// from many threads.
class ManifestCache {
 public:
  /// Once it holds `most_bytes` it takes no more, so that a larger table still finds a part of itself here.
  explicit ManifestCache(int64_t most_bytes) : room_(most_bytes) {}

  [[nodiscard]] std::optional<Manifest> find(const ManifestFile& file, bool with_partitions) const;
  void add(const ManifestFile& file, const Manifest& manifest, bool with_partitions);

 private:
  mutable std::mutex mutex_;
  int64_t room_;
  /// A value is never changed or removed, so it can be read without the lock.
  std::unordered_map<std::string, std::string> packed_;
};

}  // namespace dredge::iceberg
