#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "ingest/consumer.h"

namespace dredge::kafka {

/// One line of the dead-letter file.
std::string dead_letter(std::string_view topic, const Event& message, std::string_view reason);

/// A dead-letter file, which gets each message once. Letters are written ahead of the commit that passes
/// their offsets, so after a failed commit or a rollback the file already has those that come again.
class DeadLetterFile {
 public:
  DeadLetterFile(std::string path, std::string topic) : path_(std::move(path)), topic_(std::move(topic)) {}

  /// Appends those of `letters` that the file lacks, and returns once all are on disk. `committed` has the
  /// offset of each partition that they were read from.
  void append(std::string_view letters, std::span<const int64_t> committed);
  /// Must be called when the committed offsets may have gone back.
  void rewind() { settled_bytes_ = 0; }

 private:
  [[nodiscard]] std::string missing_among(std::string_view letters, std::span<const int64_t> committed);

  std::string path_;
  std::string topic_;
  /// The file's first bytes, which hold no letter that could come again, need no second look.
  int64_t settled_bytes_ = 0;
  /// The line that ends there, by which a rotated file is told from the old one.
  std::string last_settled_;
};

}  // namespace dredge::kafka
