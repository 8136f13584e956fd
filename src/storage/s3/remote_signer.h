#pragma once

#include <optional>
#include <string>

#include "storage/http/client.h"
#include "storage/s3/settings.h"

namespace dredge::s3 {

/// A RemoteSigner is an Iceberg REST catalog's service that signs each request to S3, so that its clients
/// need no credentials of their own.
struct RemoteSigner {
  /// Returns the signer that `as_properties` describes, if any. Throws Error(refused) if the settings ask for
  /// remote signing without one.
  static std::optional<RemoteSigner> in(const Settings& settings);
  /// Describes the signer as storage properties, which is how it reaches the store, and a task's store too.
  [[nodiscard]] Fields as_properties() const;

  /// Has the request signed, and returns the signer's response. Unless that is a success, the request is as
  /// it was.
  net::Response sign(net::Client& client, const std::string& region, net::Request& request) const;
  /// Throws Error(failed) with what the signer said.
  [[noreturn]] void fail_with(const net::Response& response, std::string_view subject) const;

  bool operator==(const RemoteSigner& other) const { return as_properties() == other.as_properties(); }

  std::string url;
  /// The headers log in to the signer, and the properties tell it which table is meant.
  Fields headers;
  Fields properties;
  net::Transport transport;
};

}  // namespace dredge::s3
