#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <tuple>

#include "storage/http/server_clock.h"
#include "storage/s3/config.h"
#include "storage/s3/reply.h"
#include "storage/store.h"

namespace dredge::s3 {

/// A RequestScope says what a request reads or writes, which decides the configured headers that it carries.
enum class RequestScope { names, content, new_object };

/// A Call describes one request to S3, before it is addressed and signed.
struct Call {
  const char* kind;
  const char* method;
  /// The key is empty for a request to the bucket itself.
  std::string_view key;
  Fields query;
  Fields headers;
  std::string_view body;
  RequestScope touches = RequestScope::names;
  /// The XML of a successful reply must have this root element, unless this is empty.
  std::string_view expected;
  bool at_most_once = false;
};

/// A Login is how one bucket is reached with one set of properties.
struct Login {
  std::mutex mutex;
  /// Once it is loaded, the configuration always includes its credentials.
  std::shared_ptr<const Config> config;
  Timestamp renew_at;
  std::string found_region;
  net::ServerClock server_clock;
};

/// SharedSettings holds what all the tables with the same settings share: Hadoop's settings, and the
/// credentials from AWS's own sources. Both are read when first needed.
class SharedSettings {
 public:
  explicit SharedSettings(Settings conf) : conf_(std::move(conf)) {}
  /// Makes settings without Hadoop's, which concern S3 alone.
  SharedSettings() : hadoop_(std::in_place) {}

  const Settings& hadoop();
  std::optional<aws::Credentials> credentials(net::Client& client, aws::Source source, const Config& config,
                                              bool renew);
  /// Returns the login for properties that never change. Those that a catalog vends for one table do.
  std::shared_ptr<Login> login(const std::string& bucket, const Fields& properties);
  /// Calls `check` unless it has already passed for the bucket at this URL.
  void check_once(const std::string& bucket, const std::function<void()>& check);

 private:
  Settings conf_;
  std::mutex mutex_;
  std::optional<Settings> hadoop_;
  /// The credentials are keyed by source, by profile and by whether the profile was named.
  std::map<std::tuple<aws::Source, std::string, bool>, std::optional<aws::Credentials>> found_;
  std::map<std::pair<std::string, Fields>, std::shared_ptr<Login>> logins_;
  std::mutex checking_;
  std::set<std::string> checked_buckets_;
};

/// An Account sends one table's requests to one bucket, with the settings of one grant or of none. It keeps
/// its credentials fresh and finds the bucket's region.
class Account {
 public:
  Account(net::Client& client, SharedSettings& shared, std::string bucket, StorageProperties granted,
          std::shared_ptr<Login> login)
      : client_(client),
        shared_(shared),
        bucket_(std::move(bucket)),
        granted_(std::move(granted)),
        login_(std::move(login)) {}

  /// Sends a request, and repeats it only if it was turned away for its region or its credentials.
  Reply attempt(const Call& call);
  /// Sends a request, and repeats it with pauses while the outcome is transient.
  Reply send(const Call& call);
  /// Throws an Error that says what went wrong and what to check.
  [[noreturn]] void fail(std::string_view location, std::string_view action, const Reply& reply);

  [[nodiscard]] net::Backoff backoff() const { return client_.backoff(); }
  [[nodiscard]] ThreadPool& pool() const { return client_.pool(); }
  [[nodiscard]] std::optional<Timestamp> server_time() const { return login_->server_clock.now(); }
  std::shared_ptr<const Config> config();
  /// Renews the credentials after those of `used` were rejected. Returns whether there are others to try.
  bool renew(const std::shared_ptr<const Config>& used);

 private:
  /// Builds the configuration and finds its credentials. The caller must hold the login's mutex.
  void load(bool renew);
  /// Changes the region or renews the credentials after a request made with `used` was refused. Returns
  /// whether there is something else to try.
  bool adapt(const std::shared_ptr<const Config>& used, const Reply& reply);

  net::Client& client_;
  SharedSettings& shared_;
  std::string bucket_;
  StorageProperties granted_;
  std::shared_ptr<Login> login_;
};

/// An Object is a key or a prefix, with the account through which it is reached.
struct Object {
  /// The location is kept as the caller spelled it, for messages.
  std::string location;
  std::string key;
  std::shared_ptr<Account> account;

  /// Sends a request, and throws unless it succeeds. `action` completes "cannot ...".
  Reply send_or_throw(std::string_view action, const Call& call) const;
  [[noreturn]] void fail(std::string_view action, const Reply& reply) const {
    account->fail(location, action, reply);
  }
};

}  // namespace dredge::s3
