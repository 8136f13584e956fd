#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "catalog/rest/login.h"
#include "catalog/service.h"
#include "storage/s3/remote_signer.h"

namespace dredge {

/// A RestSession sends requests to one Iceberg REST server. Sessions with the same properties share the
/// server's configuration and keep one valid token. It is safe to call from many threads.
class RestSession {
 public:
  RestSession(net::Client& client, const CatalogProperties& properties);

  /// Returns the user's properties, laid over the server's defaults and under its overrides.
  [[nodiscard]] const CatalogProperties& properties() const { return server_->properties; }
  /// Returns the server's URI without its secrets, for use in messages.
  [[nodiscard]] std::string name() const;

  /// Encodes a namespace for use in a URL's path or query.
  [[nodiscard]] std::string encode(const std::vector<std::string>& space) const;
  /// Returns `namespaces/db/tables`, the part of the path that follows the version and the prefix.
  [[nodiscard]] std::string tables_path(const std::vector<std::string>& space) const;

  /// Returns the body of the reply to a GET, or nothing if the status is 404. Throws on any other failure.
  std::optional<Json> get(const std::string& kind, const std::string& path);
  /// Works like `get`, but asks for no storage credentials, and returns the response whatever its status.
  net::Response peek(const std::string& kind, const std::string& path);
  /// Sends a POST, and repeats it only if the server certainly did not act on it. `table_token` is tried
  /// before the session's own token.
  net::Response post(const std::string& kind, const std::string& path, const Json& body,
                     const std::string& table_token = {});

  /// Returns whether the server lists the endpoint at which each table's requests are signed.
  [[nodiscard]] bool signs_by_table() const { return server_->signs_by_table; }
  /// Returns the signer at an endpoint, which is a URL or a path below `base` or else below the server's URI.
  /// It is asked with the login that the server itself would get.
  s3::RemoteSigner signer_at(const std::string& base, const std::string& endpoint,
                             const std::string& table_token);
  /// Returns the whole URL of a path that follows the version and, if `prefixed`, the prefix.
  [[nodiscard]] std::string url_of(std::string_view path, bool prefixed = true) const;

  /// Returns whether the server may have acted on a request without saying so.
  static bool is_in_doubt(const net::Response& response);
  /// Throws Error(failed) with what the server said.
  [[noreturn]] void fail_with(const net::Response& response) const;
  /// Returns the JSON body of a successful response, and throws for any other response.
  [[nodiscard]] Json body_of(const net::Response& response) const;

 private:
  /// The properties and the login do not change once the server is configured.
  struct Server {
    explicit Server(const CatalogProperties& given);

    CatalogProperties properties;
    RestLogin login;
    bool signs_by_table = false;
    std::recursive_mutex mutex;
    bool is_configured = false;
    std::string token;
    std::optional<Timestamp> renew_at;
  };

  void take_config(const Json& config);
  void add_login(net::Request& request, const std::string& token) const;
  [[nodiscard]] net::Response send_once(net::Request request) const;
  [[nodiscard]] std::string without_own_secrets(std::string text) const;
  [[nodiscard]] std::string error_message_of(const net::Response& response) const;
  net::Response send(net::Request request, const std::string& token);
  net::Response send_authorized(const net::Request& request);
  /// Returns the token to send. With an OAuth2 credential, it first fetches another if the present one is
  /// missing, is about to expire, or equals `rejected`.
  std::string token(const std::string& rejected = {});
  void fetch_token();

  net::Client& client_;
  std::shared_ptr<Server> server_;
  /// These are the table tokens that have been sent, which messages must leave out.
  std::set<std::string> table_tokens_;
};

}  // namespace dredge
