#include "catalog/hive/client.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>

namespace dredge::hive {
namespace {

using thrift::Reply;
using thrift::Value;

/// This limits connecting and greeting, which a healthy server does at once.
constexpr Duration kGreetingTimeout = std::chrono::seconds{20};
/// After this long, the client starts no further round of attempts on the servers.
constexpr Duration kRetryPeriod = std::chrono::seconds{30};

net::Connections::Key pool_key(const HiveSettings& settings) {
  net::Connections::Key key{{"user", settings.sends_user ? settings.user : ""},
                            {"calls", std::to_string(settings.most_calls)},
                            {"transport", settings.framed ? "framed" : "plain"}};
  if (const auto& sasl = settings.sasl)
    key["login"] = fmt::format("{} {}/{} {}", sasl->login.key(), sasl->service, sasl->host, sasl->acceptable);
  for (const Server& server : settings.servers) key["servers"] += server.uri + ",";
  return key;
}

}  // namespace

/// Shared is what all the tables of an engine share of one metastore.
struct Client::Shared {
  struct Idle {
    size_t server = 0;
    std::unique_ptr<thrift::Connection> connection;
  };
  struct EndCall {
    void operator()(Shared* shared) const {
      const std::scoped_lock lock(shared->mutex);
      --shared->calls;
      shared->call_ended.notify_one();
    }
  };

  /// Waits until fewer than `most` calls are in flight. Many locks at once can take all of a metastore's
  /// connections to its database, and stall it for every user.
  std::unique_ptr<Shared, EndCall> begin_call(int64_t most) {
    std::unique_lock lock(mutex);
    call_ended.wait(lock, [&] { return calls < most; });
    ++calls;
    return std::unique_ptr<Shared, EndCall>(this);
  }

  net::IdlePool<std::unique_ptr<Idle>> idle;
  std::mutex mutex;
  std::condition_variable call_ended;
  int64_t calls = 0;
};

Client::Client(const Context& context, net::Client& counter, HiveSettings settings)
    : context_(context),
      counter_(counter),
      settings_(std::move(settings)),
      shared_(counter.connections().shared<Shared>(pool_key(settings_))) {}

Client::~Client() {
  if (connection_) shared_->idle.put(std::make_unique<Shared::Idle>(current_, std::move(connection_)));
}

Client Client::twin() const {
  Client other(context_, counter_, settings_);
  other.current_ = current_;
  other.waits_its_turn_ = false;
  return other;
}

void Client::move_on() {
  connection_.reset();
  current_ = (current_ + 1) % settings_.servers.size();
}

Reply Client::call(std::string_view method, const Value& arguments, const thrift::Timeouts& timeouts) {
  const auto turn = waits_its_turn_ ? shared_->begin_call(settings_.most_calls) : nullptr;
  counter_.count("hive.call");
  // A call that throws takes the connection with it, since its reply may still come.
  auto connection = std::move(connection_);
  Reply reply = connection->call(method, arguments, timeouts);
  connection_ = std::move(connection);
  return reply;
}

void Client::connect(const Workers& workers) {
  const thrift::Timeouts timeouts{.timeout = std::min(settings_.timeout, kGreetingTimeout),
                                  .workers = workers};
  const thrift::Address& address = settings_.servers[current_].address;
  auto connection = std::make_unique<thrift::Connection>(address, settings_.framed, timeouts);
  if (settings_.sasl) connection->log_in(*settings_.sasl, address.host, timeouts);
  connection_ = std::move(connection);
  if (!settings_.sends_user || settings_.sasl) return;
  // As Hive's own client does, this goes on if the server does not take the name.
  call("set_ugi",
       thrift::structure({{1, thrift::text(settings_.user)}, {2, thrift::list(thrift::Type::text)}}),
       timeouts);
}

template <typename Work>
auto Client::on_any_server(const Workers& workers, const Work& work) {
  const Timestamp deadline = context_.clock.now() + kRetryPeriod;
  net::Backoff pause(context_.clock, workers);
  // A kept connection may have gone stale, which says nothing about its server.
  bool is_kept = connection_ != nullptr;
  while (true) {
    std::string failures;
    size_t refusals = 0;
    for (size_t tried = 0; tried < settings_.servers.size(); ++tried) {
      try {
        if (!connection_) connect(workers);
        return work();
      } catch (const Error& error) {
        // One server may have stale keys, or be set up differently, while the others take the login.
        const bool is_last_refusal =
            error.kind() == ErrorKind::refused && ++refusals == settings_.servers.size();
        if (is_last_refusal || (error.kind() != ErrorKind::failed && error.kind() != ErrorKind::refused))
          fail(error.kind(), "{}: {}", uri(), error.unworded());
        failures += fmt::format("{}{}: {}", failures.empty() ? "" : "; ", uri(), error.unworded());
        move_on();
      }
    }
    if (std::exchange(is_kept, false) || (context_.clock.now() < deadline && pause.again())) continue;
    fail(ErrorKind::failed,
         "no metastore answered ({}); check the address, that the server is running, and "
         "hive.metastore.thrift.framed.transport.enabled",
         failures);
  }
}

Reply Client::ask(std::string_view method, const Value& arguments) {
  // An idle connection may have gone stale, so only a call that is safe to repeat takes one.
  if (const auto idle = connection_ ? nullptr : shared_->idle.take()) {
    current_ = idle->server;
    connection_ = std::move(idle->connection);
  }
  return on_any_server(context_.workers,
                       [&] { return call(method, arguments, {settings_.timeout, context_.workers}); });
}

Reply Client::call_unstoppable(std::string_view method, const Value& arguments) {
  const Workers workers = context_.workers.unstoppable();
  return on_any_server(workers, [&] { return call(method, arguments, {settings_.timeout, workers}); });
}

std::optional<Reply> Client::send_once(std::string_view method, const Value& arguments) {
  on_any_server(context_.workers, [] {});
  try {
    return call(method, arguments, {settings_.timeout, context_.workers.unstoppable()});
  } catch (const std::exception&) {
    move_on();
    return std::nullopt;
  }
}

void Client::check(const Reply& reply, std::string_view action) const {
  if (reply.failed) fail(ErrorKind::failed, "{}: the metastore could not {}: {}", uri(), action, reply.error);
}

}  // namespace dredge::hive
