#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "storage/s3/aws_signature.h"
#include "storage/s3/settings.h"

namespace dredge::s3 {
class Account;
class SharedSettings;
}  // namespace dredge::s3

namespace dredge::aws {

/// A Caller is who calls one of AWS's services other than S3, and in which region. Its credentials are found
/// and renewed as S3's are. It is safe to use from many threads.
class Caller {
 public:
  /// `properties` are a catalog's. Those below `prefix`, such as `glue.access-key-id`, come before those
  /// below `client.`, and then come AWS's own settings. Throws Error(usage) if none of them names a region.
  Caller(net::Client& client, const s3::Fields& properties, std::string_view prefix);

  [[nodiscard]] const std::string& region() const { return region_; }
  /// Signs and sends a request, and repeats it once if AWS rejects credentials that can be renewed.
  [[nodiscard]] net::Response send(const net::Request& request, std::string_view service) const;
  /// Returns the service's URL, which is `endpoint` unless that is empty.
  [[nodiscard]] std::string url_of(const std::string& service, const std::string& endpoint) const;
  [[nodiscard]] net::Transport transport() const;
  /// Tells the user, in a message, where to correct the credentials.
  [[nodiscard]] std::string origin() const;
  [[nodiscard]] net::Client& client() const { return client_; }

 private:
  net::Client& client_;
  std::string region_;
  /// This describes the service's own keys in messages, if it has any.
  std::string own_keys_;
  std::shared_ptr<s3::SharedSettings> shared_;
  std::shared_ptr<s3::Account> account_;
};

/// A JsonReply is the outcome of a call, after any retries.
struct JsonReply {
  net::Response http;
  Json body;
  /// This is the name of the exception, such as `EntityNotFoundException`, if the service gave one.
  std::string error;
  /// This is true if an attempt got no clear answer, so that the service may have acted on it.
  bool in_doubt = false;

  [[nodiscard]] bool ok() const { return http.ok() && body.is_object(); }
};

/// A JsonService calls a service that speaks AWS's JSON protocol, as Glue and DynamoDB do.
class JsonService {
 public:
  struct Api {
    /// This is the name in host names and signatures, such as `glue`.
    std::string name;
    /// The name of each operation follows this and a dot.
    std::string target;
    std::string version;
  };

  JsonService(Caller caller, Api api, const std::string& endpoint)
      : caller_(std::move(caller)), api_(std::move(api)), url_(caller_.url_of(api_.name, endpoint)) {}

  /// Calls an operation, and repeats it while it is throttled or fails for the moment. It throws only if no
  /// attempt can have had an effect.
  [[nodiscard]] JsonReply call(std::string_view operation, const Json& input) const;
  /// Throws Error(failed) with the cause and what to check, unless the reply is a success. `action` completes
  /// "cannot ...".
  void check(const JsonReply& reply, std::string_view action) const;
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  Caller caller_;
  Api api_;
  std::string url_;
};

}  // namespace dredge::aws
