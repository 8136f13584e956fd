#include "storage/local/output.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace dredge {
namespace {

/// A direct write must be aligned to the file system's blocks and the memory's pages, and none is larger.
constexpr int64_t kBlock = 64 * kKiB;
/// A direct write waits for the disk, so smaller ones are gathered first.
constexpr int64_t kSmallestWrite = 4 * kBlock;
constexpr int64_t kLargestWrite = 4 * kMiB;

}  // namespace

LocalOutput::LocalOutput(std::string path, Cache cache)
    : path_(std::move(path)), file_(path_, O_WRONLY | O_CREAT | O_EXCL), cache_(cache) {
  if (file_.get() < 0) posix::fail_with(errno, "create", path_);
}

LocalOutput::~LocalOutput() {
  if (!finished_) ::unlink(path_.c_str());
}

PendingWrite LocalOutput::begin_append(std::span<const std::string_view> pieces) {
  int64_t size = std::ssize(tail_);
  for (const std::string_view piece : pieces) size += std::ssize(piece);
  if (size < kSmallestWrite) {
    for (const std::string_view piece : pieces) tail_ += piece;
    return [] {};
  }
  // A file system that has no direct writes refuses the flag, and takes the same writes through the cache.
  if (assigned_ == 0 && cache_ == Cache::bypassed) ::fcntl(file_.get(), F_SETFL, O_DIRECT);
  const auto head = std::make_shared<const std::string>(std::exchange(tail_, {}));
  std::vector<std::string_view> all{*head};
  all.append_range(pieces);
  const int64_t whole = size - (size % kBlock);
  for (int64_t before = whole; const std::string_view piece : all) {
    const int64_t skipped = std::min(before, std::ssize(piece));
    tail_ += piece.substr(skipped);
    before -= skipped;
  }
  const int64_t offset = std::exchange(assigned_, assigned_ + whole);
  return [this, head, all = std::move(all), offset, whole] { write_blocks(all, offset, whole); };
}

/// Writes the first `size` bytes of the pieces through an aligned buffer.
void LocalOutput::write_blocks(std::span<const std::string_view> pieces, int64_t offset, int64_t size) const {
  const int64_t room = std::min(size, kLargestWrite);
  std::string memory;
  char* buffer = grow(memory, room + kBlock);
  buffer += -reinterpret_cast<uintptr_t>(buffer) % kBlock;
  int64_t filled = 0;
  for (std::string_view piece : pieces) {
    while (!piece.empty() && size > 0) {
      const size_t count = piece.copy(buffer + filled, std::min(room, size) - filled);
      piece.remove_prefix(count);
      filled += static_cast<int64_t>(count);
      if (filled < std::min(room, size)) continue;
      write({buffer, buffer + filled}, offset);
      offset += filled;
      size -= std::exchange(filled, 0);
    }
  }
}

void LocalOutput::write(std::string_view bytes, int64_t offset) const {
  for (bool is_first_try = true; !bytes.empty();) {
    const ssize_t count = ::pwrite(file_.get(), &bytes.front(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    // A limit on file sizes can cut a write short and so spoil its alignment, and a file system may take the
    // flag but not the writes. Through the cache, the write then succeeds or gives its true cause.
    if (count < 0 && errno == EINVAL && std::exchange(is_first_try, false) &&
        ::fcntl(file_.get(), F_SETFL, 0) == 0)
      continue;
    if (count < 0) posix::fail_with(errno, "write", path_);
    bytes.remove_prefix(count);
    offset += count;
  }
}

void LocalOutput::sync() {
  // The tail is not whole blocks, so it goes through the cache.
  if (assigned_ > 0) ::fcntl(file_.get(), F_SETFL, 0);
  write(std::exchange(tail_, {}), assigned_);
  if (::fsync(file_.get()) != 0) posix::fail_with(errno, "flush", path_);
}

void LocalOutput::finish() {
  sync();
  if (!posix::sync_folder_of(path_)) posix::fail_with(errno, "flush the folder", path_);
  finished_ = true;
}

}  // namespace dredge
