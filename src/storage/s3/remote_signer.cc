#include "storage/s3/remote_signer.h"

#include <algorithm>
#include <array>

#include "base/joined.h"
#include "base/json.h"
#include "base/text.h"

namespace dredge::s3 {
namespace {

constexpr std::string_view kSigner = "dredge.signer.";

constexpr auto kTransportParts = std::to_array<std::pair<const char*, std::string net::Transport::*>>(
    {{"authorities", &net::Transport::authorities},
     {"certificate", &net::Transport::client_certificate},
     {"key", &net::Transport::client_key},
     {"proxy", &net::Transport::proxy}});

Json request_to_sign(const RemoteSigner& signer, const std::string& region, const net::Request& request) {
  Json headers = Json::object();
  for (const auto& [name, value] : request.headers) headers[name] = Json::array({value});
  Json body{{"method", request.method}, {"region", region}, {"uri", request.url}, {"headers", headers}};
  if (!signer.properties.empty()) body["properties"] = signer.properties;
  // The signer must see which keys a bulk deletion names.
  if (request.url.ends_with("?delete=")) body["body"] = request.body;
  return body;
}

}  // namespace

std::optional<RemoteSigner> RemoteSigner::in(const Settings& settings) {
  Fields own = settings_below(settings, kSigner);
  if (!own.contains("url")) {
    const bool is_enabled = settings.flag("s3.remote-signing-enabled").value_or(false);
    if (!is_enabled && !settings.text("s3.signer")) return std::nullopt;
    refuse(
        "{} asks for remote signing, which serves only the files of a table in a REST catalog; name the "
        "table with " OPTION("catalog"),
        is_enabled ? "s3.remote-signing-enabled" : "s3.signer");
  }
  RemoteSigner signer{.url = own.at("url"),
                      .headers = settings_below(settings, std::string(kSigner) + "header."),
                      .properties = settings_below(settings, std::string(kSigner) + "property.")};
  for (const auto& [name, part] : kTransportParts) signer.transport.*part = own[name];
  return signer;
}

Fields RemoteSigner::as_properties() const {
  const std::string prefix(kSigner);
  Fields all{{prefix + "url", url}};
  for (const auto& [name, value] : headers) all[fmt::format("{}header.{}", prefix, name)] = value;
  for (const auto& [name, value] : properties) all[fmt::format("{}property.{}", prefix, name)] = value;
  for (const auto& [name, part] : kTransportParts) all[prefix + name] = transport.*part;
  return all;
}

net::Response RemoteSigner::sign(net::Client& client, const std::string& region,
                                 net::Request& request) const {
  const std::string body = request_to_sign(*this, region, request).dump();
  net::Request asking{.kind = "rest.sign",
                      .method = "POST",
                      .url = url,
                      .headers = {headers.begin(), headers.end()},
                      .body = body,
                      .transport = transport};
  asking.headers.emplace_back("Content-Type", "application/json");
  net::Response response = client.send_with_retries(asking);
  if (!response.ok()) return response;
  const Json reply = json_or_null(response.body);
  if (!member(reply, "uri").is_string() || !member(reply, "headers").is_object())
    fail(ErrorKind::failed, "{}: the reply holds no signed request; check the signer's address",
         net::without_secrets(url));
  const std::string& signed_url = required_string(reply, "uri");
  if (request.url.starts_with("https:") && !signed_url.starts_with("https:"))
    refuse("{}: the signer would take a request off TLS; correct its endpoint for S3",
           net::without_secrets(url));
  request.url = signed_url;
  for (const auto& [name, values] : member(reply, "headers").items()) {
    const auto is_ours = [&](const auto& header) { return equals_ignoring_case(header.first, name); };
    // Cache-Control only says whether the signature may be used again.
    if (std::ranges::any_of(request.headers, is_ours) || equals_ignoring_case(name, "cache-control"))
      continue;
    request.headers.emplace_back(name, joined(values.get<std::vector<std::string>>(), ", "));
  }
  return response;
}

void RemoteSigner::fail_with(const net::Response& response, std::string_view subject) const {
  // The signer's own message is left out, as it may quote the headers of the request, with their keys.
  fail(ErrorKind::failed, "{}: the catalog at {} did not sign the request: {}; {}", subject,
       net::without_secrets(url),
       response.status == 0 ? response.failure : fmt::format("it answered {}", response.status),
       response.is_transient() ? "run again later" : "check what the catalog's login may do with this table");
}

}  // namespace dredge::s3
