#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "storage/hdfs/clusters.h"
#include "storage/hdfs/security.h"
#include "storage/http/client.h"

namespace dredge::hdfs {

/// A Reply is the outcome of an operation, after any retries.
struct Reply {
  net::Response http;
  /// These are the short name of the Java exception that the server reported, if any, and the first line of
  /// its message.
  std::string exception;
  std::string message;
  /// This is true if an attempt got no clear answer, so that the server may have acted on it, or may yet.
  bool in_doubt = false;
  /// This is true if Kerberos decided who asks.
  bool is_secured = false;

  [[nodiscard]] bool ok() const { return http.ok(); }
  /// Returns whether HDFS itself says that the path does not exist. A bare 404 does not count, as it comes
  /// from something that is not WebHDFS.
  [[nodiscard]] bool is_missing() const;
  /// Throws the error that this failure amounts to. `action` completes "cannot ...".
  [[noreturn]] void fail(const Place& place, std::string_view action) const;
};

/// WebHdfs speaks the WebHDFS protocol: it chooses the name node, follows redirects to data nodes, and
/// retries. In a request, `url` is only the query, such as `op=OPEN`. It is safe to call from many threads.
class WebHdfs {
 public:
  WebHdfs(net::Client& client, const Settings& hadoop);

  /// Sends a request that is safe to repeat to each name node in turn, until the active one answers.
  Reply ask(const Place& place, const net::Request& request) const;
  /// Sends a request that a data node serves, by asking the name node and following its redirect.
  /// `before_retry` may change the place.
  Reply transfer(const Place& place, const net::Request& request,
                 const std::function<void()>& before_retry = nullptr) const;
  /// Reads up to the first `kStartBytes` of a file, mostly in one round trip.
  [[nodiscard]] Reply read_start(const Place& place) const;

  static constexpr int64_t kStartBytes = 2 * kMiB;

 private:
  [[nodiscard]] Reply send(net::Request request, std::string url) const;
  [[nodiscard]] Reply ask_once(const Place& place, const net::Request& request, size_t name_node) const;
  [[nodiscard]] Reply ask_with_token(const Place& place, const net::Request& request,
                                     const std::string& server) const;
  /// Logs in by SPNEGO, and keeps the delegation token in the cluster. The caller must hold `logging_in`.
  [[nodiscard]] Reply fetch_token(const Place& place, const std::string& server) const;
  /// Throws Error(refused) if following a redirect would take the file's bytes off TLS.
  void check_redirect(const Place& place, const std::string& redirect) const;
  [[nodiscard]] int most_passes(const Cluster& cluster, bool is_failing_over) const;

  net::Client& client_;
  Security security_;
  /// This text says who asks. It ends every query, or on a secured cluster the one that logs in.
  std::string identity_;
  std::optional<int64_t> most_attempts_;
};

}  // namespace dredge::hdfs
