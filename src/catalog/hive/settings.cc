#include "catalog/hive/settings.h"

#include "base/text.h"
#include "catalog/definition.h"
#include "config/security_settings.h"
#include "storage/hadoop/config.h"
#include "storage/http/url.h"

namespace dredge::hive {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kLongestParameter = 32672;

Settings merged(const Settings& conf, const CatalogProperties& properties) {
  std::map<std::string, std::string> values;
  const auto lay_over_values = [&](const std::map<std::string, std::string>& over) {
    for (const auto& [key, value] : over) values[key] = value;
    for (const auto& [key, value] : over) {
      // Hive 3 gave each `hive.metastore.` setting a second name without `hive.`, which wins.
      if (key.starts_with("metastore."))
        values[key == "metastore.thrift.uris" ? "hive.metastore.uris" : "hive." + key] = value;
    }
  };
  lay_over_values(read_hadoop_config(conf).all());
  for (const auto& [key, value] : conf.all()) {
    if (key.starts_with("iceberg.") || key.starts_with("hive.")) values[key] = value;
  }
  lay_over_values(with_prefix(properties, "hadoop."));
  lay_over_values(properties);
  return {std::move(values), ErrorKind::usage};
}

Server parse_server(std::string_view uri) {
  const auto url = net::parse_url(std::string(uri));
  if (!url || url->scheme != "thrift" || url->has_login || url->port == "0" || uri.ends_with(':') ||
      url->path != "/" || !url->query.empty()) {
    fail(ErrorKind::usage,
         "'{}' is not a metastore's URI; write it like thrift://host:9083, with commas between several",
         net::without_secrets(uri));
  }
  return {.uri = std::string(uri),
          .address = {.host = url->host, .port = url->port.empty() ? "9083" : url->port}};
}

std::vector<Server> servers_in(const Settings& settings) {
  const std::string uris = either(settings.text("uri"), settings.text("hive.metastore.uris")).value_or("");
  std::vector<Server> servers;
  for (const std::string_view uri : split(uris, ',')) {
    if (!trim(uri).empty()) servers.push_back(parse_server(trim(uri)));
  }
  if (servers.empty()) {
    fail(ErrorKind::usage,
         "hive.metastore.uris is not set; point HIVE_CONF_DIR at the folder that holds hive-site.xml, or "
         "give " OPTION("catalog thrift://host:9083"));
  }
  return servers;
}

/// Parses a timeout as Hive does, taking a bare number as seconds and 0 as no limit.
Duration parse_timeout(const std::string& text) {
  const Duration timeout = parse_duration(all_digits(text) ? text + "s" : text);
  return timeout == Duration::zero() ? Duration::max() : timeout;
}

std::string user_in(const Settings& settings) {
  // PyIceberg gives the user in `ugi`, as `user:group`.
  if (const auto ugi = settings.text("ugi")) return ugi->substr(0, ugi->find(':'));
  const std::string on_behalf_of = hadoop_proxy_user();
  return on_behalf_of.empty() ? hadoop_user() : on_behalf_of;
}

uint8_t parse_protections(const std::string& list) {
  using enum thrift::Protection;
  static const std::map<std::string, thrift::Protection> kNames{
      {"authentication", authentication}, {"integrity", integrity}, {"privacy", privacy}};
  uint8_t bits = 0;
  for (const std::string_view name : split(list, ',')) {
    const auto known = kNames.find(lower(trim(name)));
    if (known == kNames.end()) fail(ErrorKind::usage, "it must list authentication, integrity or privacy");
    bits |= std::to_underlying(known->second);
  }
  return bits;
}

std::optional<thrift::SaslSettings> sasl_in(const Settings& settings, const Settings& conf) {
  // The second name is PyIceberg's.
  const bool is_on = settings.flag("hive.metastore.sasl.enabled") == true ||
                     settings.flag("hive.kerberos-authentication") == true ||
                     lower(settings.text("hive.metastore.authentication").value_or("")) == "kerberos";
  if (!is_on) return std::nullopt;
  if (!hadoop_proxy_user().empty())
    refuse(
        "HADOOP_PROXY_USER needs a delegation token on a secured metastore, which dredge does not fetch; log "
        "in as that user");
  auto all = conf.all();
  all.insert_range(settings.all());
  const std::string principal =
      either(settings.text("hive.metastore.kerberos.principal"), settings.text("hive.kerberos-service-name"))
          .value_or("hive");
  const auto parts = split(std::string_view(principal).substr(0, principal.find('@')), '/');
  return thrift::SaslSettings{
      .login = kerberos::Login::in({std::move(all), ErrorKind::usage}),
      .service = std::string(parts.front()),
      .host = parts.size() > 1 && parts[1] != "_HOST" ? std::string(parts[1]) : "",
      .acceptable = settings.parsed("hadoop.rpc.protection", parse_protections)
                        .value_or(parse_protections("authentication,integrity,privacy"))};
}

}  // namespace

std::string HiveSettings::acting_user() const {
  return sasl ? kerberos::Session(sasl->login, sasl->service, sasl->host,
                                  kerberos::Session::Mechanism::kerberos)
                    .user()
              : user;
}

HiveSettings read_settings(const Settings& conf, const CatalogProperties& properties) {
  const Settings all = merged(conf, properties);
  refuse_unsupported(Service::hive, all);
  return {
      .servers = servers_in(all),
      .framed = all.flag("hive.metastore.thrift.framed.transport.enabled").value_or(false),
      .sasl = sasl_in(all, conf),
      .timeout = all.parsed("hive.metastore.client.socket.timeout", parse_timeout).value_or(10min),
      .user = user_in(all),
      .sends_user = all.flag("hive.metastore.execute.setugi").value_or(true),
      .most_calls = all.integer("clients", 1).value_or(HiveSettings().most_calls),
      .locks = all.flag("iceberg.engine.hive.lock-enabled").value_or(true),
      .for_hive_engine = all.flag("iceberg.engine.hive.enabled").value_or(false),
      .lock_timeout = all.integer("iceberg.hive.lock-timeout-ms").transform(millis).value_or(3min),
      .heartbeat_interval =
          all.integer("iceberg.hive.lock-heartbeat-interval-ms", 1).transform(millis).value_or(1min),
      .keeps_statistics = all.flag("iceberg.hive.keep.stats").value_or(false),
      .longest_parameter = static_cast<size_t>(
          all.integer("iceberg.hive.table-property-max-size").value_or(kLongestParameter)),
      .default_file_system = all.text("fs.defaultFS").value_or(""),
  };
}

}  // namespace dredge::hive
