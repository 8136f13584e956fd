#include "catalog/neighbours.h"

#include <chrono>
#include <mutex>
#include <set>

#include "iceberg/locations.h"
#include "store/location.h"

namespace dredge {
namespace {

/// Another table's folder may be on a store that this run knows nothing of. It then overlaps with none here.
std::string found_at(const Context& context, const std::string& recorded) {
  std::string location = map_location(context.map_prefix, recorded);
  try {
    return context.store.canonical(location).value_or(location);
  } catch (const Error&) {
    return location;
  }
}

/// Loads other tables' metadata, from any thread. A server that fails only after a long wait, as a retired
/// cluster does, is not waited for again.
class MetadataLoader {
 public:
  std::shared_ptr<const iceberg::Metadata> load(const TableRecord& record) {
    constexpr auto kLongWait = std::chrono::seconds(5);
    const std::string_view location = record.location;
    const std::string server(location.substr(0, location.size() - iceberg::bare_path(location).size()));
    if (!record.load || is_down(server)) return nullptr;
    const auto start = std::chrono::steady_clock::now();
    auto metadata = record.load();
    if (!metadata && !local_path(location) && std::chrono::steady_clock::now() - start > kLongWait) {
      const std::scoped_lock lock(mutex_);
      down_.insert(server);
    }
    return metadata;
  }

 private:
  bool is_down(const std::string& server) {
    const std::scoped_lock lock(mutex_);
    return down_.contains(server);
  }

  std::mutex mutex_;
  std::set<std::string> down_;
};

Registration registration_of(const Context& context, const TableRecord& record, MetadataLoader& loader) {
  Registration table{.name = record.name, .format = record.format, .root = record.location};
  if (const auto metadata = loader.load(record)) {
    table.id = metadata->uuid;
    table.root = metadata->location;
    table.folders = iceberg::custom_folders(*metadata);
  }
  if (!table.root.empty()) table.root = found_at(context, table.root);
  for (std::string& folder : table.folders) folder = found_at(context, folder);
  return table;
}

}  // namespace

Neighbours read_neighbours(const Context& context, CatalogService& catalog) {
  try {
    const std::vector<TableRecord> records = catalog.records();
    std::vector<Registration> tables(records.size());
    MetadataLoader loader;
    context.workers.waiting().for_each("reading the catalog", records.size(), [&](size_t i) {
      tables[i] = registration_of(context, records[i], loader);
    });
    Neighbours neighbours;
    for (Registration& table : tables) {
      if (!table.root.empty()) neighbours.add(std::move(table));
    }
    return neighbours;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::interrupted) throw;
    refuse("cannot tell whether another table of the catalog shares these files, so nothing was deleted: {}",
           error.what());
  }
}

TableRecord record_of_pointer(const Context& context, std::string name, const std::string& metadata_file) {
  const std::string_view folder = parent_of(metadata_file);
  return {.name = std::move(name),
          .format = "iceberg",
          .location = std::string(name_in_folder(folder) == "metadata" ? parent_of(folder) : folder),
          .load = [&context, file = map_location(context.map_prefix, metadata_file)] {
            return unless_unreadable([&] { return iceberg::read_metadata(file, context.store.read(file)); });
          }};
}

std::shared_ptr<const iceberg::Metadata> unless_unreadable(
    const std::function<std::shared_ptr<const iceberg::Metadata>()>& load) {
  try {
    return load();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::interrupted) throw;
    return nullptr;
  }
}

}  // namespace dredge
