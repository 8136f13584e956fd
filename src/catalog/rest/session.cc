#include "catalog/rest/session.h"

#include <algorithm>

#include "base/joined.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/definition.h"
#include "storage/location.h"
#include "storage/s3/aws_service.h"

namespace dredge {
namespace {

constexpr size_t kLongestComplaint = 400;
constexpr std::string_view kDelegationHeader = "X-Iceberg-Access-Delegation";
constexpr std::string_view kHowToLogIn =
    "check the catalog's credential or token, or set DREDGE_CATALOG__CREDENTIAL or DREDGE_CATALOG__TOKEN";

/// Returns whether the server rejected the token. In Iceberg's protocol, status 419 means that it has
/// expired.
bool rejects_token(const net::Response& response) { return response.status == 401 || response.status == 419; }

bool is_secure(const std::string& url) { return lower(url).starts_with("https://"); }

const CatalogProperties& with_valid_uri(const CatalogProperties& properties) {
  const std::string& uri = properties.at("uri");
  if ((is_secure(uri) || lower(uri).starts_with("http://")) && !uri.contains('?')) {
    return properties;  // NOLINT(bugprone-return-const-ref-from-parameter): for use in an initialiser.
  }
  fail(ErrorKind::usage,
       "a REST catalog's URI starts with http:// or https:// and has no query; give settings as " OPTION(
           "conf dredge.catalog.KEY=VALUE"));
}

}  // namespace

RestSession::Server::Server(const CatalogProperties& given)
    : properties(given), login(with_valid_uri(given)), token(login.token) {}

RestSession::RestSession(net::Client& client, const CatalogProperties& properties)
    : client_(client), server_(client.connections().shared<Server>(properties, properties)) {
  const std::scoped_lock lock(server_->mutex);
  if (server_->is_configured) return;
  const std::string warehouse = property_of(server_->properties, "warehouse");
  const net::Response response = send_authorized(
      {.kind = "rest.config",
       .url = url_of(warehouse.empty() ? "config" : "config?warehouse=" + percent_encode(warehouse), false)});
  take_config(body_of(response));
  server_->is_configured = true;
}

void RestSession::take_config(const Json& config) {
  CatalogProperties merged = string_map(config, "defaults");
  lay_over(merged, server_->properties);
  lay_over(merged, string_map(config, "overrides"));
  RestLogin login = about(name(), [&] { return RestLogin(with_valid_uri(merged)); });
  const auto check_stays_secure = [&](const char* key, const std::string& ours, const std::string& theirs) {
    if (!is_secure(ours) || is_secure(theirs)) return;
    refuse(
        "{}: the server sets {} to {}, which would take the login off TLS; correct the server's "
        "configuration",
        name(), key, net::without_secrets(theirs));
  };
  check_stays_secure("uri", server_->properties.at("uri"), merged.at("uri"));
  if (!login.token_form.empty())
    check_stays_secure("oauth2-server-uri", server_->login.token_url, login.token_url);
  if (login.token != server_->login.token) server_->token = login.token;
  server_->properties = std::move(merged);
  server_->login = std::move(login);
  server_->signs_by_table = std::ranges::contains(
      member(config, "endpoints"), Json("POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/sign"));
}

std::string RestSession::name() const { return net::without_secrets(server_->properties.at("uri")); }

std::string RestSession::url_of(std::string_view path, bool prefixed) const {
  std::string url = server_->properties.at("uri");
  const auto add = [&](std::string_view part) {
    url.erase(url.find_last_not_of('/') + 1).append("/").append(part);
  };
  add("v1");
  // Servers give a prefix that is escaped already.
  if (prefixed) add(percent_encode(property_of(server_->properties, "prefix"), "%/:@~+=,"));
  add(path);
  return url;
}

std::string RestSession::encode(const std::vector<std::string>& space) const {
  const std::string separator = percent_decode(property_of(server_->properties, "namespace-separator"));
  return percent_encode(joined(space, separator.empty() ? "\x1f" : separator));
}

std::string RestSession::tables_path(const std::vector<std::string>& space) const {
  return "namespaces/" + encode(space) + "/tables";
}

std::optional<Json> RestSession::get(const std::string& kind, const std::string& path) {
  const net::Response response = send_authorized({.kind = kind, .url = url_of(path)});
  if (response.status == 404) return std::nullopt;
  return body_of(response);
}

net::Response RestSession::peek(const std::string& kind, const std::string& path) {
  return send_authorized(
      {.kind = kind, .url = url_of(path), .headers = {{std::string(kDelegationHeader), ""}}});
}

net::Response RestSession::post(const std::string& kind, const std::string& path, const Json& body,
                                const std::string& table_token) {
  const std::string text = body.dump();
  const net::Request request{.kind = kind,
                             .method = "POST",
                             .url = url_of(path),
                             .headers = {{"Content-Type", "application/json"}},
                             .body = text,
                             .at_most_once = true};
  if (!table_token.empty()) {
    std::unique_lock lock(server_->mutex);
    table_tokens_.insert(table_token);
    lock.unlock();
    net::Response response = send(request, table_token);
    if (!rejects_token(response)) return response;
  }
  return send_authorized(request);
}

bool RestSession::is_in_doubt(const net::Response& response) {
  return response.status == 0 ? response.sent : !response.ok() && !net::proves_refusal(response.status);
}

void RestSession::add_login(net::Request& request, const std::string& token) const {
  if (!token.empty()) request.headers.emplace_back("Authorization", "Bearer " + token);
  const auto add = [&](const std::string& header, const std::string& value) {
    const auto is_it = [&](const auto& other) { return equals_ignoring_case(other.first, header); };
    if (std::ranges::none_of(request.headers, is_it)) request.headers.emplace_back(header, value);
  };
  for (const auto& [header, value] : with_prefix(server_->properties, "header.")) add(header, value);
  add(std::string(kDelegationHeader),
      server_->login.signing_name.empty() ? "vended-credentials,remote-signing" : "vended-credentials");
  if (!server_->login.basic.empty()) add("Authorization", "Basic " + server_->login.basic);
  // A header with an empty value is there only to keep the default from being added.
  std::erase_if(request.headers, [](const auto& header) { return header.second.empty(); });
  request.transport = server_->login.transport;
}

net::Response RestSession::send_once(net::Request request) const {
  const std::string& service = server_->login.signing_name;
  // A token server elsewhere has no business with the signature.
  if (service.empty() || !request.url.starts_with(url_of("", false))) return client_.send(request);
  for (auto& [header, _] : request.headers) {
    if (equals_ignoring_case(header, "authorization")) header = "Original-Authorization";
  }
  CatalogProperties properties = server_->properties;
  if (const auto region = properties.find("rest.signing-region"); region != properties.end())
    properties["rest.region"] = region->second;
  return aws::Caller(client_, properties, "rest.").send(request, service);
}

s3::RemoteSigner RestSession::signer_at(const std::string& base, const std::string& endpoint,
                                        const std::string& table_token) {
  if (!server_->login.signing_name.empty())
    refuse("{}: dredge cannot log in to a remote signer by SigV4; let the server vend credentials", name());
  const std::string& uri = server_->properties.at("uri");
  net::Request request{
      .url = endpoint.contains("://")
                 ? endpoint
                 : join(base.empty() ? uri : base, endpoint.substr(endpoint.starts_with('/') ? 1 : 0))};
  if (is_secure(uri) && !is_secure(request.url)) {
    refuse("{}: the signer is at {}, which would take the login off TLS; correct the server's configuration",
           name(), net::without_secrets(request.url));
  }
  add_login(request, table_token.empty() ? token() : table_token);
  return {.url = request.url,
          .headers = {request.headers.begin(), request.headers.end()},
          .transport = request.transport};
}

net::Response RestSession::send(net::Request request, const std::string& token) {
  add_login(request, token);
  for (net::Backoff pause = client_.backoff();;) {
    net::Response response = send_once(request);
    if (!response.is_transient() || (request.at_most_once && is_in_doubt(response)) || !pause.again())
      return response;
  }
}

net::Response RestSession::send_authorized(const net::Request& request) {
  constexpr int kMostRenewals = 2;
  std::string used = token();
  for (int renewals = 0;; ++renewals) {
    net::Response response = send(request, used);
    if (!rejects_token(response) || server_->login.token_form.empty() || renewals == kMostRenewals)
      return response;
    used = token(used);
  }
}

std::string RestSession::token(const std::string& rejected) {
  const std::scoped_lock lock(server_->mutex);
  const bool is_stale = server_->token.empty() || server_->token == rejected ||
                        (server_->renew_at && client_.clock().now() >= *server_->renew_at);
  if (is_stale && !server_->login.token_form.empty()) fetch_token();
  return server_->token;
}

void RestSession::fetch_token() {
  const std::string& url = server_->login.token_url;
  const Timestamp asked = client_.clock().now();
  const net::Response response = send({.kind = "rest.token",
                                       .method = "POST",
                                       .url = url,
                                       .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                                       .body = server_->login.token_form},
                                      "");
  const Json reply = json_or_null(response.body);
  if (!response.ok() || !member(reply, "access_token").is_string()) {
    fail(ErrorKind::failed, "{}: no OAuth2 token was granted: {}; check {}", net::without_secrets(url),
         error_message_of(response),
         response.is_transient() ? "that the server runs there" : "the catalog's credential and scope");
  }
  server_->token = required_string(reply, "access_token");
  // The token is renewed after nine tenths of its life, which is 900 ms for each second.
  const Json& seconds = member(reply, "expires_in");
  server_->renew_at = seconds.is_number_integer()
                          ? std::optional(asked + Duration{seconds.get<int32_t>()} * 900)
                          : std::nullopt;
}

/// Hides this session's secrets in a server's message, which may quote what the server was sent.
std::string RestSession::without_own_secrets(std::string text) const {
  const std::scoped_lock lock(server_->mutex);
  std::vector<std::string> secrets = server_->login.secrets();
  secrets.push_back(server_->token);
  secrets.append_range(table_tokens_);
  for (const auto& [_, value] : with_prefix(server_->properties, "header.")) secrets.push_back(value);
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + 3))
      text.replace(at, secret.size(), "***");
  }
  return text;
}

std::string RestSession::error_message_of(const net::Response& response) const {
  if (response.status == 0) return response.failure;
  const Json reply = json_or_null(response.body);
  const Json& error = member(reply, "error");
  std::string status = "the server answered " + std::to_string(response.status);
  // The catalog's errors have the first of these forms, OAuth2's the next two, and AWS's the last.
  for (const Json* text :
       {&member(error, "message"), &member(reply, "error_description"), &error, &member(reply, "message")}) {
    if (!text->is_string()) continue;
    std::string said = without_own_secrets(text->get<std::string>());
    // After its first line, AWS's complaint about a signature repeats the request, with the session's token.
    if (!server_->login.signing_name.empty()) said = said.substr(0, said.find('\n'));
    return status + " (" + printable(utf8_prefix(said, kLongestComplaint)) + ")";
  }
  return status;
}

Json RestSession::body_of(const net::Response& response) const {
  if (!response.ok()) fail_with(response);
  Json body = json_or_null(response.body);
  if (body.is_object()) return body;
  fail(ErrorKind::failed, "{}: the reply is not that of an Iceberg REST catalog; check the URI", name());
}

void RestSession::fail_with(const net::Response& response) const {
  std::string_view advice = "check the URI, which ends before /v1, and the server's log";
  if (response.status == 0) advice = "check the URI, and that the server runs";
  if (rejects_token(response) || response.status == 403)
    advice = server_->login.signing_name.empty()
                 ? kHowToLogIn
                 : "check the AWS credentials, rest.signing-name and rest.signing-region";
  fail(ErrorKind::failed, "{}: {}; {}", name(), error_message_of(response), advice);
}

}  // namespace dredge
