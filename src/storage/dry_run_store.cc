#include "storage/dry_run_store.h"

#include <algorithm>

#include "storage/location.h"
#include "storage/memory_input.h"
#include "storage/slashes.h"

namespace dredge {
namespace {

class MemoryOutput final : public OutputFile {
 public:
  MemoryOutput(Store& store, std::string location) : store_(store), location_(std::move(location)) {}

  void append(std::span<const std::string_view> pieces) override {
    for (const std::string_view piece : pieces) bytes_ += piece;
  }

  void finish() override { store_.replace(location_, bytes_); }

 private:
  Store& store_;
  std::string location_;
  std::string bytes_;
};

/// Returns the folder whose listing shows a file, and the file's name in that listing.
std::pair<std::string, std::string> listed_as(Store& store, const std::string& location) {
  if (parent_of(location).ends_with('/') && store.medium(location) == Medium::objects)
    return folder_and_name(store.canonical(location).value_or(location));
  return {std::string(parent_of(location)), std::string(name_in_folder(location))};
}

}  // namespace

DryRunStore::Changes& DryRunStore::changes_in(std::string_view folder) {
  if (const auto known = by_spelling_.find(folder); known != by_spelling_.end()) return *known->second;
  const std::string spelling(folder);
  return *(by_spelling_[spelling] = &by_canonical_folder_[real_.canonical(spelling).value_or(spelling)]);
}

std::optional<DryRunStore::Change> DryRunStore::change_to(const std::string& location) {
  const auto [folder, name] = listed_as(real_, location);
  const std::scoped_lock lock(mutex_);
  const Changes& changes = changes_in(folder);
  const auto found = changes.find(name);
  return found == changes.end() ? std::nullopt : std::optional(found->second);
}

void DryRunStore::record(const std::string& location, std::shared_ptr<const std::string> bytes) {
  const std::scoped_lock lock(mutex_);
  const auto [folder, name] = listed_as(real_, location);
  changes_in(folder)[name] = {std::move(bytes), clock_.now()};
}

std::unique_ptr<InputFile> DryRunStore::open(const std::string& location) {
  const auto change = change_to(location);
  if (!change) return real_.open(location);
  if (!change->bytes) damaged("{}: the file is missing", location);
  return std::make_unique<MemoryInput>(change->bytes);
}

std::optional<Entry> DryRunStore::stat(const std::string& location) {
  const auto change = change_to(location);
  if (!change) return real_.stat(location);
  if (!change->bytes) return std::nullopt;
  return Entry{.name = std::string(name_in_folder(location)),
               .size = std::ssize(*change->bytes),
               .modified = change->time};
}

std::vector<Entry> DryRunStore::list(const std::string& folder) {
  std::vector<Entry> entries = real_.list(folder);
  const std::scoped_lock lock(mutex_);
  return overlaid(std::move(entries), changes_in(folder));
}

std::vector<Entry> DryRunStore::list_kinds(const std::string& folder) {
  std::vector<Entry> entries = real_.list_kinds(folder);
  const std::scoped_lock lock(mutex_);
  return overlaid(std::move(entries), changes_in(folder));
}

std::vector<Entry> DryRunStore::overlaid(std::vector<Entry> entries, const Changes& changes) {
  std::erase_if(entries, [&](const Entry& entry) { return changes.contains(entry.name); });
  for (const auto& [name, change] : changes) {
    if (change.bytes)
      entries.push_back({.name = name, .size = std::ssize(*change.bytes), .modified = change.time});
  }
  return entries;
}

std::vector<std::string> DryRunStore::list_names(const std::string& folder) {
  std::vector<std::string> names = real_.list_names(folder);
  const std::scoped_lock lock(mutex_);
  const Changes& changes = changes_in(folder);
  std::erase_if(names, [&](const std::string& name) { return changes.contains(name); });
  for (const auto& [name, change] : changes) {
    if (change.bytes) names.push_back(name);
  }
  return names;
}

std::vector<Entry> DryRunStore::list_tree(const std::string& folder) {
  std::vector<Entry> files = real_.list_tree(folder);
  const std::string root = real_.canonical(folder).value_or(folder);
  Changes below;
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, changes] : by_canonical_folder_) {
    const auto relative = exactly_relative_to(root, path);
    if (!relative) continue;
    for (const auto& [name, change] : changes) below[join(*relative, name)] = change;
  }
  return overlaid(std::move(files), below);
}

std::optional<std::string> DryRunStore::canonical(const std::string& location) {
  return real_.canonical(location);
}

std::unique_ptr<OutputFile> DryRunStore::create(const std::string& location) {
  return std::make_unique<MemoryOutput>(*this, location);
}

CommitOutcome DryRunStore::put_if_absent(const std::string& location, std::string_view bytes) {
  if (stat(location)) return CommitOutcome::conflict;
  const std::scoped_lock lock(mutex_);
  const auto [folder, name] = listed_as(real_, location);
  Change& change = changes_in(folder)[name];
  if (change.bytes) return CommitOutcome::conflict;
  change = {std::make_shared<const std::string>(bytes), clock_.now()};
  return CommitOutcome::committed;
}

void DryRunStore::replace(const std::string& location, std::string_view bytes) {
  record(location, std::make_shared<const std::string>(bytes));
}

void DryRunStore::remove(const std::string& location) { record(location, nullptr); }

}  // namespace dredge
