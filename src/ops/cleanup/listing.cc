#include "ops/cleanup/listing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/cleanup/kept.h"
#include "ops/cluster.h"
#include "storage/location.h"
#include "table/access.h"

namespace dredge {
namespace {

constexpr const char* kMostListingsSetting = "spark.sql.sources.parallelPartitionDiscovery.parallelism";
constexpr int64_t kMostListings = 1000;
/// A listed file takes about this much memory, with its claim.
constexpr int64_t kBytesForListedFile = 400;

constexpr std::string_view kHiddenFiles =
    "they are foreign: the format hides their names or folders from clean-up";
constexpr std::string_view kNestedFiles =
    "they are foreign: they belong to a table nested in this one's folder";
constexpr std::string_view kLinkedFiles = "they are links, which dredge never follows or deletes";
constexpr std::string_view kLogSummaries =
    "they are checkpoints and checksums, which go when their versions expire";
constexpr std::string_view kClosedFolders = "they are foreign folders that could not be listed";

/// Returns whether `name` is the checksum of a file in the same folder. Hadoop's local file system keeps
/// `.NAME.crc` beside each file, and it counts as a part of that file.
bool is_checksum_of_one(std::string_view name, std::span<const std::string> sorted_names) {
  constexpr std::string_view kSuffix = ".crc";
  return name.size() > kSuffix.size() + 1 && name.starts_with('.') && name.ends_with(kSuffix) &&
         std::ranges::binary_search(sorted_names, name.substr(1, name.size() - kSuffix.size() - 1));
}

ListedFile listed(std::string relative_path, const Entry& entry) {
  return {.relative_path = std::move(relative_path),
          .size = entry.size,
          .modified = entry.modified,
          .is_described = entry.is_described};
}

/// A Lister walks the folder tree one level at a time, so that the folders of a level can be read in
/// parallel.
class Lister {
 public:
  Lister(const Context& context, const CleanableTable& table, TableBoundary& boundary)
      : context_(context), table_(table), boundary_(boundary) {}

  [[nodiscard]] Listing walk() const {
    const int64_t most = context_.conf.integer(kMostListingsSetting, 1).value_or(kMostListings);
    const Workers workers = readers_at(context_, table_.root()).at_most(most);
    Listing listing;
    std::vector<Spared> spared;
    for (std::vector<std::string> level{""}; !level.empty();) {
      std::vector<Folder> folders(level.size());
      if (context_.cluster != nullptr && level.size() > kFoldersInTask) {
        read_on_cluster(level, most, folders);
      } else {
        workers.for_each("listing folders", level.size(), [&](size_t i) {
          folders[i] = classify(level[i], context_.store.list_kinds(join(boundary_.root(), level[i])));
        });
      }
      const auto above = std::ssize(listing.files);
      level = gather(folders, listing, spared);
      context_.workers.keep_metadata(std::ssize(listing.files) * kBytesForListedFile);
      std::ranges::inplace_merge(listing.files, listing.files.begin() + above, {},
                                 &ListedFile::relative_path);
    }
    // The files of spared folders are only counted, which is not worth starting a cluster task for.
    while (!spared.empty()) {
      std::vector<Folder> folders(spared.size());
      workers.for_each("", spared.size(), [&](size_t i) { folders[i] = count(spared[i]); });
      spared.clear();
      gather(folders, listing, spared);
    }
    return listing;
  }

 private:
  /// A Spared is a folder in which nothing is deleted.
  struct Spared {
    std::string path;
    std::string_view reason;
  };

  struct Folder {
    Listing contents;
    std::vector<std::string> subfolders;
    std::vector<Spared> spared;
  };

  /// Merges the folders' contents into `listing`, and returns the folders of the next level, ordered so that
  /// their files come out sorted.
  static std::vector<std::string> gather(std::span<Folder> folders, Listing& listing,
                                         std::vector<Spared>& all_spared) {
    std::vector<std::string> level;
    for (auto& [contents, subfolders, spared] : folders) {
      listing.files.append_range(std::exchange(contents.files, {}) | std::views::as_rvalue);
      listing.staged.append_range(contents.staged);
      merge_kept(listing.spared, contents.spared);
      listing.nested_tables += contents.nested_tables;
      listing.finished_jobs.merge(contents.finished_jobs);
      all_spared.append_range(spared);
      level.append_range(subfolders);
    }
    std::ranges::sort(level, {}, [](const std::string& folder) { return folder + '/'; });
    return level;
  }

  void read_on_cluster(std::span<const std::string> level, size_t most_tasks,
                       std::span<Folder> folders) const {
    std::vector<std::string> paths;
    for (const std::string& folder : level) paths.push_back(join(boundary_.root(), folder));
    auto listings = context_.cluster->list_folders(context_, boundary_.root(), paths, most_tasks);
    for (size_t i = 0; i < level.size(); ++i) folders[i] = classify(level[i], std::move(listings[i]));
  }

  [[nodiscard]] Folder classify(const std::string& path, std::vector<Entry> entries) const {
    std::ranges::sort(entries, {}, &Entry::name);
    const auto names = std::ranges::to<std::vector>(entries | std::views::transform(&Entry::name));
    Folder folder;
    if (boundary_.is_nested_table(join(boundary_.root(), path), names)) {
      folder.contents.nested_tables = 1;
      folder.spared.push_back({path, kNestedFiles});
      return folder;
    }
    for (Entry& entry : entries) {
      if (is_checksum_of_one(entry.name, names)) continue;
      std::string relative = join(path, entry.name);
      const PathRole role = table_.role_of(relative);
      if (!entry.is_described && !can_stay_undescribed(entry, role)) {
        auto found = context_.store.stat(join(boundary_.root(), relative));
        if (!found) continue;
        entry = std::move(*found);
      }
      if (entry.name == "_SUCCESS") folder.contents.finished_jobs[path] = entry.modified;
      add(std::move(relative), role, entry, folder);
    }
    return folder;
  }

  static bool can_stay_undescribed(const Entry& entry, PathRole role) {
    if (role == PathRole::hidden || role == PathRole::checkpoint || is_staging_name(entry.name)) return false;
    return role == PathRole::log || entry.name.ends_with(".parquet") || entry.name.ends_with(".orc");
  }

  static void add(std::string path, PathRole role, const Entry& entry, Folder& folder) {
    if (entry.kind == EntryKind::file && is_staging_name(entry.name))
      return folder.contents.staged.push_back(listed(std::move(path), entry));
    if (role == PathRole::hidden) return spare(std::move(path), entry, kHiddenFiles, folder);
    if (role == PathRole::checkpoint) return spare(std::move(path), entry, kLogSummaries, folder);
    if (entry.kind == EntryKind::folder) return folder.subfolders.push_back(std::move(path));
    if (role == PathRole::log) return;
    if (entry.kind == EntryKind::link) return spare(std::move(path), entry, kLinkedFiles, folder);
    folder.contents.files.push_back(listed(std::move(path), entry));
  }

  static void spare(std::string path, const Entry& entry, std::string_view reason, Folder& folder) {
    if (entry.kind == EntryKind::folder) return folder.spared.push_back({std::move(path), reason});
    note_kept(folder.contents.spared, reason, path, entry.size);
  }

  [[nodiscard]] Folder count(const Spared& spared) const {
    Folder folder;
    try {
      std::vector<Entry> entries = context_.store.list(join(boundary_.root(), spared.path));
      std::ranges::sort(entries, {}, &Entry::name);
      for (const Entry& entry : entries) spare(join(spared.path, entry.name), entry, spared.reason, folder);
    } catch (const Error& error) {
      // Nothing in a spared folder affects what the table needs, so an unreadable one, such as `.Trash`, is
      // no error.
      if (error.kind() == ErrorKind::interrupted) throw;
      note_kept(folder.contents.spared, kClosedFolders, spared.path, 0);
    }
    return folder;
  }

  const Context& context_;
  const CleanableTable& table_;
  TableBoundary& boundary_;
};

}  // namespace

Listing list_table(const Context& context, const CleanableTable& table, TableBoundary& boundary) {
  return Lister(context, table, boundary).walk();
}

}  // namespace dredge
