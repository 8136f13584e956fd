#include "table/own_commits.h"

#include "base/flat_index.h"
#include "config/policy.h"
#include "table/access.h"

namespace dredge {

bool allows_unsafe_commit(const Context& context, const Settings& properties) {
  return context.allow_unsafe_commit || properties.flag(property::kAllowUnsafeCommit).value_or(false);
}

void OwnCommits::record(const std::string& location, std::string_view bytes, const Settings& properties) {
  const Medium medium = context_.store.medium(location);
  // A rename on HDFS never replaces a file. On an object store no writer that overwrites is known, unless
  // unsafe commits are allowed.
  const bool is_exposed =
      medium == Medium::disk || (medium == Medium::objects && allows_unsafe_commit(context_, properties));
  if (!is_exposed || context_.dry_run || std::ssize(bytes) > kLargestWholeFile) return;
  commits_.push_back({.location = location, .hash = hash_of(bytes)});
}

void OwnCommits::confirm() {
  if (commits_.empty()) return;
  readers_at(context_, commits_.front().location).for_each("", commits_.size(), [&](size_t i) {
    // A commit that is gone has been cleaned up, which happens only once there is a later version.
    const auto bytes = context_.store.read_if_present(commits_[i].location);
    if (!bytes || hash_of(*bytes) == commits_[i].hash) return;
    fail(ErrorKind::failed,
         "{}: another writer overwrote this commit of dredge's, so its changes are lost and the run stopped "
         "before relying on it; run again when no such writer runs",
         commits_[i].location);
  });
  commits_.erase(commits_.begin(), commits_.end() - 1);
}

}  // namespace dredge
