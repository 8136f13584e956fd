#pragma once

#include <string>
#include <vector>

#include "catalog/hive/thrift_connection.h"
#include "catalog/service.h"

namespace dredge::hive {

struct Server {
  std::string uri;
  thrift::Address address;
};

/// HiveSettings holds what the site files, the run's settings and the catalog's properties say about a
/// metastore.
struct HiveSettings {
  /// Returns who owns new tables and locks. With Kerberos that is whoever logs in, and otherwise `user`.
  [[nodiscard]] std::string acting_user() const;

  std::vector<Server> servers;
  bool framed = false;
  /// This is set if the servers ask for Kerberos.
  std::optional<thrift::SaslSettings> sasl;
  Duration timeout{};
  std::string user;
  bool sends_user = true;
  /// All the tables together have at most this many calls in flight.
  int64_t most_calls = 2;

  /// These two apply where a table does not set `engine.hive.lock-enabled` or `engine.hive.enabled` itself.
  bool locks = true;
  bool for_hive_engine = false;
  Duration lock_timeout{};
  Duration heartbeat_interval{};
  bool keeps_statistics = false;
  /// This limits the length of the table parameters that repeat parts of the metadata. A limit of 0 leaves
  /// them out.
  size_t longest_parameter = 0;
  std::string default_file_system;
};

/// Reads a metastore's settings. Throws Error(refused) if they describe a metastore that dredge cannot talk
/// to.
HiveSettings read_settings(const Settings& conf, const CatalogProperties& properties);

}  // namespace dredge::hive
