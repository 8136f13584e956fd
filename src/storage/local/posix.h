#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include "base/error.h"
#include "storage/location.h"

/// This header wraps the system calls that the local store's parts share.
namespace dredge::posix {

/// Throws the Error for the `errno` value `code`.
[[noreturn]] inline void fail_with(int code, std::string_view action, std::string_view path) {
  const std::string cause = std::generic_category().message(code);
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) {
    fail(ErrorKind::no_space, "{}: cannot {}: {}; free some disk space and run again", path, action, cause);
  }
  fail(ErrorKind::failed, "{}: cannot {}: {}", path, action, cause);
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags) : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

inline bool sync_folder_of(const std::string& path) {
  const Descriptor folder(std::string(parent_of(path)), O_RDONLY | O_DIRECTORY);
  return folder.get() >= 0 && (::fsync(folder.get()) == 0 || errno == EINVAL);
}

}  // namespace dredge::posix
