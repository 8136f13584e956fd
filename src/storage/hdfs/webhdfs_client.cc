#include "storage/hdfs/webhdfs_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/base64.h"
#include "base/json.h"
#include "base/text.h"
#include "storage/hadoop/config.h"
#include "storage/http/url.h"
#include "storage/kerberos/session.h"

namespace dredge::hdfs {
namespace {

/// These passes over the name nodes take about ten seconds for a cluster that is silent, and a minute for one
/// whose standby may be taking over.
constexpr int kPasses = 9;
constexpr int kPassesInFailover = 49;
/// This many reads may reuse a redirect, as any data node serves any file. Asking the name node now and then
/// spreads the readers over the data nodes.
constexpr int kShortcuts = 15;
constexpr int kRedirect = 307;

constexpr std::array<std::string_view, 4> kNotNow{"StandbyException", "RetriableException",
                                                  "SafeModeException", "ObserverRetryOnActiveException"};
/// These exceptions come from a data node or a gateway that lost its own connection.
constexpr std::array<std::string_view, 5> kCutOff{"ConnectException", "ConnectTimeoutException",
                                                  "EOFException", "SocketException",
                                                  "SocketTimeoutException"};

std::string identity_in(const Settings& hadoop, bool is_secured) {
  // The setting is PyIceberg's.
  const std::string user = is_secured ? "" : hadoop.text("hdfs.user").value_or(hadoop_user());
  const std::string on_behalf_of = hadoop_proxy_user();
  return (user.empty() ? "" : "&user.name=" + percent_encode(user)) +
         (on_behalf_of.empty() ? "" : "&doas=" + percent_encode(on_behalf_of));
}

/// Returns whether the server did nothing, but another server or a later attempt may succeed.
bool is_temporarily_refused(const Reply& reply) {
  return std::ranges::contains(kNotNow, reply.exception) ||
         // A standby that is shown a token it has not heard of yet says so inside another exception.
         (reply.exception == "SecurityException" && reply.message.contains("StandbyException")) ||
         // A name node that is starting says so in plain IOExceptions.
         reply.message.starts_with("Namesystem has not been initialized") ||
         reply.message.starts_with("Failed to find datanode");
}

bool rejects_token(const Reply& reply) {
  return reply.exception == "InvalidToken" ||
         (reply.exception == "SecurityException" && reply.message.contains("InvalidToken") &&
          !is_temporarily_refused(reply));
}

bool is_unclear(const Reply& reply) {
  return reply.http.is_transient() || std::ranges::contains(kCutOff, reply.exception);
}

bool is_retryable(const Reply& reply) { return is_temporarily_refused(reply) || is_unclear(reply); }

std::string cause_of(const Reply& reply) {
  if (reply.http.status == 0) return reply.http.failure;
  if (reply.exception.empty()) return fmt::format("HTTP status {}", reply.http.status);
  return fmt::format("{} ({})", reply.message, reply.exception);
}

std::string url_at(std::string_view server, const Place& place, std::string_view query) {
  return fmt::format("{}/webhdfs/v1{}?{}", server, place.path.empty() ? "/" : percent_encode(place.path, "/"),
                     query);
}

net::Url parse_redirect(const std::string& redirect, const Place& place) {
  auto url = net::parse_url(redirect);
  if (!url) {
    fail(ErrorKind::failed, "{}: the name node redirects to a malformed URL, '{}'", place.location(),
         printable(net::without_secrets(redirect)));
  }
  return *std::move(url);
}

/// Builds a URL from a redirect's server and query and the place's own path. The redirect's path has been
/// through Java's URI, which alters some names.
std::string redirected(const std::string& redirect, const Place& place) {
  const net::Url url = parse_redirect(redirect, place);
  return url_at(url.scheme + "://" + url.authority, place, url.query);
}

net::Request start_request() {
  return {.kind = "hdfs.get", .url = fmt::format("op=OPEN&offset=0&length={}", WebHdfs::kStartBytes)};
}

void set_shortcut(Cluster& cluster, const std::string& redirect) {
  const std::scoped_lock lock(cluster.mutex);
  cluster.shortcut = redirect;
  cluster.shortcuts_left = kShortcuts;
}

std::string take_shortcut(Cluster& cluster) {
  const std::scoped_lock lock(cluster.mutex);
  if (cluster.shortcuts_left == 0) return "";
  --cluster.shortcuts_left;
  return cluster.shortcut;
}

}  // namespace

bool Reply::is_missing() const {
  return exception == "FileNotFoundException" || exception == "ParentNotDirectoryException" ||
         (exception == "AccessControlException" && message.ends_with("(is not a directory)"));
}

void Reply::fail(const Place& place, std::string_view action) const {
  const std::string what = fmt::format("{}: cannot {}: {}", place.location(), action, cause_of(*this));
  if (lower(http.header("www-authenticate")).starts_with("negotiate") ||
      message.contains("Security enabled but user not authenticated")) {
    refuse(
        "{}: the cluster asks for Kerberos; point HADOOP_CONF_DIR at its files, or set "
        "hadoop.security.authentication to kerberos",
        place.location());
  }
  if (exception.ends_with("ExceededException") && exception.contains("Quota")) {
    dredge::fail(ErrorKind::no_space, "{}; raise the quota or free some of it, and run again", what);
  }
  std::string_view advice;
  if (exception == "AccessControlException" || http.status == 401 || message.contains("user.name")) {
    advice = is_secured ? "; log in as a user who may" : "; set HADOOP_USER_NAME to a user who may";
  } else if (exception == "StandbyException") {
    advice = "; no name node is active, or the active one is not among those that HADOOP_CONF_DIR lists";
  } else if (exception.empty()) {
    advice = "; check that HDFS is up, and that dfs.namenode.http-address is where it serves WebHDFS";
  }
  dredge::fail(ErrorKind::failed, "{}{}", what, advice);
}

WebHdfs::WebHdfs(net::Client& client, const Settings& hadoop)
    : client_(client),
      security_(hadoop),
      identity_(identity_in(hadoop, security_.login().has_value())),
      most_attempts_(hadoop.integer("dfs.http.client.failover.max.attempts")) {}

Reply WebHdfs::send(net::Request request, std::string url) const {
  request.url = std::move(url);
  Reply reply{.http = client_.send(request), .is_secured = security_.login().has_value()};
  if (reply.ok() || !reply.http.body.starts_with('{')) return reply;
  try {
    const Json body = parse_json(reply.http.body);
    const Json& remote = member(body, "RemoteException");
    const std::string message = optional_string(remote, "message");
    reply.exception = printable(optional_string(remote, "exception"));
    reply.message = printable(utf8_prefix(std::string_view(message).substr(0, message.find('\n')), 600));
  } catch (const Error&) {
    reply.exception.clear();  // Only the status of such a reply is of use.
  }
  return reply;
}

Reply WebHdfs::ask_once(const Place& place, const net::Request& request, size_t name_node) const {
  const NameNode& node = place.cluster->name_nodes[name_node];
  const std::string server = place.cluster->uses_tls ? "https://" + node.https : "http://" + node.http;
  if (security_.login()) return ask_with_token(place, request, server);
  return send(request, url_at(server, place, request.url + identity_));
}

// With SPNEGO in each request, the name node would issue and log a token for every file that it redirects.
Reply WebHdfs::ask_with_token(const Place& place, const net::Request& request,
                              const std::string& server) const {
  Cluster& cluster = *place.cluster;
  for (std::string rejected;;) {
    std::unique_lock lock(cluster.logging_in);
    if (cluster.delegation_token.empty() || cluster.delegation_token == rejected) {
      if (Reply failure = fetch_token(place, server); !failure.ok()) return failure;
    }
    const std::string token = cluster.delegation_token;
    lock.unlock();
    Reply reply = send(request, url_at(server, place, request.url + "&delegation=" + percent_encode(token)));
    if (!rejects_token(reply) || !std::exchange(rejected, token).empty()) return reply;
  }
}

Reply WebHdfs::fetch_token(const Place& place, const std::string& server) const {
  const std::string host = net::parse_url(server).value_or(net::Url()).host;
  const std::string proof = about(place.location(), [&] {
    return kerberos::Session(security_.login().value(), "HTTP", host, kerberos::Session::Mechanism::spnego)
        .step({});
  });
  Reply reply = send({.kind = "hdfs.token", .headers = {{"Authorization", "Negotiate " + to_base64(proof)}}},
                     url_at(server, {}, "op=GETDELEGATIONTOKEN" + identity_));
  if (!reply.ok() && reply.exception.empty() && (reply.http.status == 401 || reply.http.status == 403)) {
    refuse(
        "{}: the name node turned down the login by Kerberos to HTTP/{}; check that this is its principal, "
        "and the clocks",
        place.location(), host);
  }
  // The request that waited for the token has not been sent.
  reply.http.sent = false;
  if (!reply.ok()) return reply;
  place.cluster->delegation_token =
      optional_string(member(json_or_null(reply.http.body), "Token"), "urlString");
  if (place.cluster->delegation_token.empty())
    refuse(
        "{}: the name node issues no delegation token, so it is not secured; unset "
        "hadoop.security.authentication",
        place.location());
  return reply;
}

void WebHdfs::check_redirect(const Place& place, const std::string& redirect) const {
  const net::Url url = parse_redirect(redirect, place);
  if (!place.cluster->uses_tls || url.scheme == "https") return;
  if (!security_.insists_on_tls() && (url.host == "localhost" || url.host == "127.0.0.1")) return;
  refuse(
      "{}: the name node redirects from TLS to plain HTTP at {}; give the data nodes the same "
      "dfs.http.policy",
      place.location(), printable(url.host));
}

int WebHdfs::most_passes(const Cluster& cluster, bool is_failing_over) const {
  if (cluster.is_down) return 1;
  const int usual = is_failing_over && cluster.name_nodes.size() > 1 ? kPassesInFailover : kPasses;
  return static_cast<int>(std::min<int64_t>(most_attempts_.value_or(usual), INT32_MAX));
}

Reply WebHdfs::ask(const Place& place, const net::Request& request) const {
  Cluster& cluster = *place.cluster;
  about(place.location(), [&] { security_.check(cluster.uses_tls); });
  if (cluster.obstacle)
    fail(cluster.obstacle->kind(), "{}: {}", place.location(), cluster.obstacle->unworded());
  std::optional<net::Backoff> pause;
  Reply failure;
  bool in_doubt = false;
  for (int passes = 1;; ++passes) {
    const size_t first = cluster.active;
    for (size_t i = 0; i < cluster.name_nodes.size(); ++i) {
      const size_t index = (first + i) % cluster.name_nodes.size();
      Reply reply = ask_once(place, request, index);
      in_doubt = in_doubt || (is_unclear(reply) && reply.http.sent);
      reply.in_doubt = in_doubt;
      if (!is_retryable(reply)) {
        cluster.active = index;
        cluster.is_down = false;
        cluster.clock.note(reply.http);
        return reply;
      }
      // An error from a name node tells the user more than another node's silence.
      if (i == 0 || is_temporarily_refused(reply)) failure = std::move(reply);
    }
    if (passes >= most_passes(cluster, is_temporarily_refused(failure))) break;
    while (!pause || !pause->again()) pause.emplace(client_.backoff());
  }
  cluster.is_down = true;
  failure.in_doubt = in_doubt;
  return failure;
}

Reply WebHdfs::transfer(const Place& place, const net::Request& request,
                        const std::function<void()>& before_retry) const {
  net::Backoff pause = client_.backoff();
  std::string avoided;
  while (true) {
    net::Request without_body{.kind = request.kind, .method = request.method, .url = request.url};
    if (!avoided.empty()) without_body.url += "&excludedatanodes=" + percent_encode(avoided);
    Reply reply =
        avoided.empty() ? ask(place, without_body) : ask_once(place, without_body, place.cluster->active);
    if (reply.http.status == kRedirect) {
      const std::string redirect = reply.http.header("location");
      check_redirect(place, redirect);
      reply = send(request, redirected(redirect, place));
      if (reply.ok() && request.url == start_request().url) set_shortcut(*place.cluster, redirect);
      // A token may expire between the two requests. The name node then rejects it too, which replaces it.
      if ((!is_retryable(reply) && !rejects_token(reply)) || !pause.again()) return reply;
      // The name node keeps choosing a dead data node until it misses its heartbeats.
      avoided = reply.http.status == 0 ? parse_redirect(redirect, place).host : "";
      if (before_retry) before_retry();
    } else if (avoided.empty()) {
      return reply;
    } else {
      avoided.clear();  // The cluster may have no other data node.
    }
  }
}

Reply WebHdfs::read_start(const Place& place) const {
  if (const std::string shortcut = take_shortcut(*place.cluster); !shortcut.empty()) {
    Reply reply = send(start_request(), redirected(shortcut, place));
    if (reply.ok() || reply.is_missing()) return reply;
    set_shortcut(*place.cluster, "");
  }
  return transfer(place, start_request());
}

}  // namespace dredge::hdfs
