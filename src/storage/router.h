#pragma once

#include <map>
#include <memory>
#include <vector>

#include "storage/forwarding_store.h"
#include "storage/registry.h"

namespace dredge {

/// The Router presents every registered kind of store as one, choosing by each location's scheme.
class Router final : public ForwardingStore {
 public:
  /// The client must outlive the router.
  Router(net::Client& client, const Settings& conf);

  std::optional<Entry> stat_as(EntryKind expected, const std::string& location) override {
    return store_for(location).stat_as(expected, location);
  }
  std::vector<Entry> list_kinds(const std::string& folder) override {
    return store_for(folder).list_kinds(folder);
  }
  void grant(const std::string& prefix, const StorageProperties& properties) override;
  /// Sets whether every remote location is refused. Do not call it while other threads use the store.
  void stay_local(bool local) { stays_local_ = local; }
  [[nodiscard]] bool stays_local() const { return stays_local_; }

 private:
  Store& store_for(const std::string& location) override;

  std::vector<std::unique_ptr<Store>> stores_;
  std::map<std::string_view, Store*> by_scheme_;
  bool stays_local_ = false;
};

}  // namespace dredge
