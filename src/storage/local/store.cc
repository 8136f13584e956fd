#include "storage/local/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>

#include "base/bytes.h"
#include "base/joined.h"
#include "storage/local/output.h"
#include "storage/local/posix.h"
#include "storage/location.h"
#include "storage/registry.h"

namespace dredge {
namespace {

using posix::Descriptor;
using posix::fail_with;
using posix::sync_folder_of;

bool is_absent(int code) { return code == ENOENT || code == ENOTDIR; }

const StoreRegistration kLocalStore({.schemes = {"", "file"},
                                     .make = [](net::Client&, const Settings&) -> std::unique_ptr<Store> {
                                       return std::make_unique<LocalStore>();
                                     }});

std::string known_schemes() {
  std::set<std::string_view> schemes;
  for (const StoreType& type : store_types()) schemes.insert_range(type.schemes);
  schemes.erase("");
  return joined(schemes, ", ");
}

std::string path_of(const std::string& location) {
  const auto path = local_path(location);
  if (!path) {
    refuse(
        "{}: this store is out of reach: dredge knows {}, and keeps a table on local disk to that disk; for "
        "a "
        "copy or a mount, give " OPTION("map-prefix OLD=NEW"),
        location, known_schemes());
  }
  if (path->contains('\0')) damaged("{}: the path holds a NUL byte", location);
  return std::string(*path);
}

/// Deletes the checksum that Hadoop's local file system keeps beside a file, because Hadoop rejects a file
/// that differs from it.
void remove_hadoop_checksum(const std::string& path) {
  ::unlink(join(parent_of(path), "." + std::string(name_in_folder(path)) + ".crc").c_str());
}

void create_folder_of(const std::string& path) {
  const std::string folder(parent_of(path));
  if (::access(folder.c_str(), F_OK) == 0) return;
  if (errno != ENOENT) fail_with(errno, "open the folder", folder);
  create_folder_of(folder);
  if ((::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) || !sync_folder_of(folder)) {
    fail_with(errno, "create the folder", folder);
  }
}

Entry entry_of(std::string_view name, const struct stat& status) {
  const EntryKind other = S_ISREG(status.st_mode) ? EntryKind::file : EntryKind::link;
  return {
      .name = std::string(name),
      .kind = S_ISDIR(status.st_mode) ? EntryKind::folder : other,
      .size = status.st_size,
      .modified = Timestamp{Duration{(status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000)}}};
}

/// Returns whether a path is canonical already, with one question to the kernel where resolving asks about
/// each folder. Returns false if unsure, as before Linux 5.6.
bool is_canonical(const std::string& path) {
  if (!path.starts_with('/') || path.ends_with('/') || path.contains("//") || path.contains("/."))
    return false;
  const open_how how{.flags = O_PATH | O_CLOEXEC, .mode = 0, .resolve = RESOLVE_NO_SYMLINKS};
  const auto fd = static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how));
  return fd >= 0 && ::close(fd) == 0;
}

template <typename Visit>
void for_each_name(const std::string& path, Visit visit) {
  const std::unique_ptr<DIR, decltype([](DIR* open) { ::closedir(open); })> folder(::opendir(path.c_str()));
  if (!folder && is_absent(errno)) return;
  if (!folder) fail_with(errno, "list", path);
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(folder.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(::dirfd(folder.get()), *entry);
  }
  if (errno != 0) fail_with(errno, "list", path);
}

std::vector<Entry> entries_in(const std::string& path, bool describes_files) {
  std::vector<Entry> entries;
  for_each_name(path, [&](int folder_fd, const dirent& entry) {
    struct stat status{};
    if (entry.d_type == DT_REG && !describes_files) {
      entries.push_back({.name = entry.d_name, .is_described = false});
    } else if (::fstatat(folder_fd, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back(entry_of(entry.d_name, status));
    } else if (errno != ENOENT) {
      fail_with(errno, "look up", join(path, entry.d_name));
    }
  });
  return entries;
}

class LocalInput final : public InputFile {
 public:
  explicit LocalInput(std::string path) : path_(std::move(path)), file_(path_, O_RDONLY) {
    if (file_.get() < 0 && is_absent(errno)) damaged("{}: the file is missing", path_);
    struct stat status{};
    if (file_.get() < 0 || ::fstat(file_.get(), &status) != 0) fail_with(errno, "open", path_);
    if (S_ISDIR(status.st_mode)) damaged("{}: this is a folder, not a file", path_);
    size_ = status.st_size;
  }

  [[nodiscard]] int64_t size() const override { return size_; }

  void read(int64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const ssize_t count = ::pread(file_.get(), out.data(), out.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_with(errno, "read", path_);
      if (count == 0) damaged("{}: the file is truncated", path_);
      out = out.subspan(count);
      offset += count;
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  int64_t size_ = 0;
};

/// Writes a durable copy of `bytes` beside `path`, under a staging name that is deleted when the result is
/// destroyed.
std::unique_ptr<LocalOutput> stage(const std::string& path, std::string_view bytes) {
  create_folder_of(path);
  auto staged =
      std::make_unique<LocalOutput>(join(parent_of(path), new_staging_name()), LocalOutput::Cache::used);
  staged->append({&bytes, 1});
  staged->sync();
  return staged;
}

}  // namespace

std::unique_ptr<InputFile> LocalStore::open(const std::string& location) {
  return std::make_unique<LocalInput>(path_of(location));
}

std::optional<Entry> LocalStore::stat(const std::string& location) {
  const std::string path = path_of(location);
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return entry_of(name_in_folder(path), status);
  if (!is_absent(errno)) fail_with(errno, "look up", path);
  return std::nullopt;
}

std::vector<Entry> LocalStore::list(const std::string& folder) { return entries_in(path_of(folder), true); }

std::vector<Entry> LocalStore::list_kinds(const std::string& folder) {
  return entries_in(path_of(folder), false);
}

std::vector<std::string> LocalStore::list_names(const std::string& folder) {
  std::vector<std::string> names;
  for_each_name(path_of(folder), [&](int, const dirent& entry) { names.emplace_back(entry.d_name); });
  return names;
}

std::optional<std::string> LocalStore::canonical(const std::string& location) {
  if (!local_path(location)) return std::nullopt;
  std::string path = path_of(location);
  if (is_canonical(path)) return path;
  std::error_code error;
  path = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  // Another process deleted the file while its path was being resolved.
  if (is_absent(error.value()) && parent_of(location) != location) {
    return join(canonical(std::string(parent_of(location))).value(), name_in_folder(location));
  }
  if (error) fail_with(error.value(), "resolve", location);
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::optional<Timestamp> LocalStore::time_at(const std::string& folder) {
  // A folder that is still to be made will be on the file system of the nearest one that exists.
  std::string path = path_of(folder);
  while (path.rfind('/') > 0 && path.contains('/') && ::access(path.c_str(), F_OK) != 0)
    path.resize(path.rfind('/'));
  // A file without a name changes nothing in the folder. Network file systems cannot make one.
  const Descriptor probe(path, O_TMPFILE | O_WRONLY);
  struct stat status{};
  if (probe.get() < 0 || ::fstat(probe.get(), &status) != 0) return std::nullopt;
  return entry_of("", status).modified;
}

std::unique_ptr<OutputFile> LocalStore::create(const std::string& location) {
  std::string path = path_of(location);
  create_folder_of(path);
  return std::make_unique<LocalOutput>(std::move(path), LocalOutput::Cache::bypassed);
}

CommitOutcome LocalStore::put_if_absent(const std::string& location, std::string_view bytes) {
  const std::string path = path_of(location);
  const auto staged = stage(path, bytes);
  if (::link(staged->path(), path.c_str()) == 0) {
    return sync_folder_of(path) ? CommitOutcome::committed : CommitOutcome::unknown;
  }
  if (errno == EEXIST) return CommitOutcome::conflict;
  // A network file system may have applied a request whose reply it lost.
  if (errno == EIO || errno == ETIMEDOUT || errno == ESTALE || errno == EINTR) return CommitOutcome::unknown;
  fail_with(errno, "commit by hard link", path);
}

void LocalStore::replace(const std::string& location, std::string_view bytes) {
  const std::string path = path_of(location);
  const auto staged = stage(path, bytes);
  remove_hadoop_checksum(path);
  if (::rename(staged->path(), path.c_str()) != 0 || !sync_folder_of(path)) fail_with(errno, "replace", path);
}

void LocalStore::remove(const std::string& location) {
  const std::string path = path_of(location);
  // The checksum goes first, because nothing would come back for one whose file is gone.
  remove_hadoop_checksum(path);
  if (::unlink(path.c_str()) != 0 && !is_absent(errno)) fail_with(errno, "delete", path);
}

std::shared_ptr<void> LocalStore::hold(const std::string& location) {
  return std::make_shared<Descriptor>(path_of(location), O_PATH | O_NOFOLLOW);
}

void LocalStore::remove_empty_folder(const std::string& folder) { ::rmdir(path_of(folder).c_str()); }

}  // namespace dredge
