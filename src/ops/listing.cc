#include "ops/listing.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/access.h"
#include "ops/tasks.h"
#include "store/location.h"

namespace dredge {
namespace {

constexpr const char* kMostListingsSetting = "spark.sql.sources.parallelPartitionDiscovery.parallelism";
constexpr int64_t kMostListings = 1000;
/// So few are listed sooner than a task starts.
constexpr size_t kFoldersInTask = 32;

ListedFile listed(std::string relative_path, const Entry& entry) {
  return {.relative_path = std::move(relative_path), .size = entry.size, .modified = entry.modified};
}

/// Walks the tree a level at a time, so that the folders of a level can be read at once.
class Lister {
 public:
  Lister(const Context& context, const Table& table, Territory& territory)
      : context_(context), table_(table), territory_(territory) {}

  [[nodiscard]] Listing walk() const {
    const int64_t most = context_.conf.integer(kMostListingsSetting, 1).value_or(kMostListings);
    const Workers workers = readers_at(context_, table_.root()).at_most(most);
    Listing listing;
    for (std::vector<std::string> level{""}; !level.empty();) {
      std::vector<Folder> folders(level.size());
      if (context_.cluster && level.size() > kFoldersInTask) {
        read_on_cluster(level, most, folders);
      } else {
        workers.for_each("listing folders", level.size(), [&](size_t i) {
          folders[i] = sort_out(level[i], context_.store.list(join(territory_.root(), level[i])));
        });
      }
      const auto above = std::ssize(listing.files);
      level = gather(folders, listing);
      std::ranges::inplace_merge(listing.files, listing.files.begin() + above, {},
                                 &ListedFile::relative_path);
    }
    return listing;
  }

 private:
  struct Folder {
    Listing contents;
    std::vector<std::string> subfolders;
  };

  /// Gives the next level, in the order that leaves its files sorted.
  static std::vector<std::string> gather(std::span<Folder> folders, Listing& listing) {
    std::vector<std::string> level;
    for (auto& [contents, subfolders] : folders) {
      listing.files.append_range(std::exchange(contents.files, {}) | std::views::as_rvalue);
      listing.staged.append_range(contents.staged);
      listing.nested_tables += contents.nested_tables;
      level.append_range(subfolders);
    }
    std::ranges::sort(level, {}, [](const std::string& folder) { return folder + '/'; });
    return level;
  }

  void read_on_cluster(std::span<const std::string> level, size_t most_tasks,
                       std::span<Folder> folders) const {
    std::vector<std::string> paths;
    for (const std::string& folder : level) paths.push_back(join(territory_.root(), folder));
    const size_t in_task = std::max(kFoldersInTask, (paths.size() + most_tasks - 1) / most_tasks);
    const auto results =
        spread(context_, territory_.root(), "listing folders", tasks_for<ListTask>(paths, in_task));
    require_success(results);
    for (size_t i = 0; i < level.size(); ++i)
      folders[i] = sort_out(level[i], results[i / in_task].listings.at(i % in_task));
  }

  [[nodiscard]] Folder sort_out(const std::string& path, std::span<const Entry> entries) const {
    const auto names = std::ranges::to<std::vector>(entries | std::views::transform(&Entry::name));
    if (territory_.is_nested_table(join(territory_.root(), path), names))
      return {.contents = {.nested_tables = 1}};
    Folder folder;
    for (const Entry& entry : entries) add(join(path, entry.name), entry, folder);
    std::ranges::sort(folder.contents.files, {}, &ListedFile::relative_path);
    return folder;
  }

  void add(std::string path, const Entry& entry, Folder& folder) const {
    if (entry.kind == EntryKind::file && is_staging_name(entry.name)) {
      folder.contents.staged.push_back(listed(std::move(path), entry));
    } else if (table_.is_hidden(path)) {
      if (entry.kind == EntryKind::folder && path == entry.name && path.starts_with('_'))
        find_staged(path, folder.contents);
    } else if (entry.kind == EntryKind::file) {
      folder.contents.files.push_back(listed(std::move(path), entry));
    } else if (entry.kind == EntryKind::folder) {
      folder.subfolders.push_back(std::move(path));
    }
  }

  /// Commits are staged in the log's folder, which is hidden.
  void find_staged(const std::string& folder, Listing& listing) const {
    const std::string path = join(territory_.root(), folder);
    for (const std::string& name : context_.store.list_names(path)) {
      const auto entry = is_staging_name(name) ? context_.store.stat(join(path, name)) : std::nullopt;
      if (entry && entry->kind == EntryKind::file)
        listing.staged.push_back(listed(join(folder, name), *entry));
    }
  }

  const Context& context_;
  const Table& table_;
  Territory& territory_;
};

}  // namespace

Listing list_table(const Context& context, const Table& table, Territory& territory) {
  return Lister(context, table, territory).walk();
}

}  // namespace dredge
