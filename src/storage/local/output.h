#pragma once

#include <string>

#include "storage/local/posix.h"
#include "storage/store.h"

namespace dredge {

/// A LocalOutput writes a new file on local disk. It deletes the file when it is destroyed, unless it was
/// finished.
class LocalOutput final : public OutputFile {
 public:
  /// Data files bypass the page cache. Filling it costs more than all else in copying a page, can be done by
  /// only one thread for each file, and pushes out what readers need.
  enum class Cache : uint8_t { used, bypassed };

  LocalOutput(std::string path, Cache cache);
  LocalOutput(const LocalOutput&) = delete;
  LocalOutput& operator=(const LocalOutput&) = delete;
  ~LocalOutput() override;

  void append(std::span<const std::string_view> pieces) override { begin_append(pieces)(); }
  PendingWrite begin_append(std::span<const std::string_view> pieces) override;
  void finish() override;

  /// Makes the file's bytes durable, but not its name. Nothing can be appended afterwards.
  void sync();
  [[nodiscard]] const char* path() const { return path_.c_str(); }

 private:
  void write_blocks(std::span<const std::string_view> pieces, int64_t offset, int64_t size) const;
  void write(std::string_view bytes, int64_t offset) const;

  std::string path_;
  posix::Descriptor file_;
  Cache cache_;
  /// This many bytes, which are whole blocks, have been given to pending writes. `tail_` follows them.
  int64_t assigned_ = 0;
  std::string tail_;
  bool finished_ = false;
};

}  // namespace dredge
