#pragma once

#include <map>
#include <mutex>

#include "storage/forwarding_store.h"

namespace dredge {

/// A ListedStore answers many questions about a remote store's files from few listings, each made once. It
/// serves for one pass of clean-up only, as it does not see later changes. A local disk is asked directly.
class ListedStore final : public ForwardingStore {
 public:
  explicit ListedStore(Store& real) : real_(real) {}

  /// On an object store, lists everything below `folder` at once, page by page instead of folder by folder.
  /// Call it before any other method.
  void list_ahead(const std::string& folder);

  /// Looks a file up in its folder's listing. If it is not there, asks the real store, as it may be newer.
  std::optional<Entry> stat(const std::string& location) override;
  std::vector<Entry> list(const std::string& folder) override;
  std::vector<Entry> list_kinds(const std::string& folder) override {
    return real_.medium(folder) == Medium::disk ? real_.list_kinds(folder) : list(folder);
  }
  std::vector<std::string> list_names(const std::string& folder) override;

 private:
  struct Folder {
    std::mutex listing;
    /// The entries are sorted by name.
    std::optional<std::vector<Entry>> entries;
  };

  Store& store_for(const std::string& /*location*/) override { return real_; }
  /// Returns a folder's entries, which it lists on first use, or null if the real store is to be asked.
  const std::vector<Entry>* entries_of(const std::string& folder);

  Store& real_;
  std::mutex mutex_;
  /// The folders are keyed by their canonical spellings.
  std::map<std::string, Folder> folders_;
};

}  // namespace dredge
