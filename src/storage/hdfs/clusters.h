#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "storage/http/server_clock.h"

namespace dredge::hdfs {

/// A NameNode holds the addresses at which a name node serves WebHDFS, each as `host:port`.
struct NameNode {
  std::string http;
  std::string https;
};

/// A Cluster is one HDFS file system, with what a run has learnt about it.
struct Cluster {
  /// The name is the cluster's canonical spelling, such as `hdfs://ns`, which Hadoop can read too.
  std::string name;
  std::vector<NameNode> name_nodes;
  /// If this is set, it explains why no request may be sent to the cluster.
  std::optional<Error> obstacle;
  /// This is true if the address of Hadoop's RPC protocol is known, and not just that of WebHDFS.
  bool has_rpc_address = false;

  /// This stays set once any location has asked for TLS, since the canonical spelling does not tell.
  std::atomic<bool> uses_tls = false;
  /// This is the index of the name node that answered last.
  std::atomic<size_t> active = 0;
  /// This is set while the cluster is known to be down, so that each of a thousand requests need not wait for
  /// it again.
  std::atomic<bool> is_down = false;
  /// This follows the clock of the active name node, which stamps the files.
  net::ServerClock clock;

  std::mutex mutex;
  /// The shortcut is where the name node last redirected a read of a file's start. `shortcuts_left` more
  /// reads may go straight there.
  std::string shortcut;
  int shortcuts_left = 0;

  /// On a secured cluster, this token stands for the login in every request but the one that fetched it.
  std::mutex logging_in;
  std::string delegation_token;
};

/// A Place is a path in a cluster.
struct Place {
  Cluster* cluster = nullptr;
  /// The path is empty for the root. Otherwise it starts with a slash and ends without one.
  std::string path;

  [[nodiscard]] std::string location() const { return cluster->name + (path.empty() ? "/" : path); }
};

/// Clusters knows which schemes and authorities name the same file system. It sends no request and looks up
/// no host, so names that the configuration does not connect count as different. It is safe to call from many
/// threads.
class Clusters {
 public:
  explicit Clusters(const Settings& hadoop);

  Place resolve(std::string_view location);

 private:
  void add_nameservice(const std::string& id);
  /// Adds a name node to a cluster. If the configuration lists the node, `suffix` is the ending of its own
  /// keys.
  void add_name_node(Cluster& cluster, const std::optional<std::string>& suffix, const std::string& rpc);
  Cluster& find_or_add(const std::string& scheme, const std::string& authority);
  Cluster& add_rpc_server(const std::string& authority);
  Cluster& add(const std::string& name);
  Cluster& add_unreachable(const std::string& name, std::string_view why);

  const Settings& hadoop_;
  bool prefers_tls_;
  std::mutex mutex_;
  std::deque<Cluster> clusters_;
  /// The keys are `scheme://host:port` in lower case.
  std::map<std::string, Cluster*> by_address_;
  Cluster* default_ = nullptr;
};

}  // namespace dredge::hdfs
