#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "storage/location.h"
#include "storage/registry.h"
#include "storage/s3/dynamodb.h"
#include "storage/s3/folder_encryption.h"
#include "storage/s3/requests.h"
#include "storage/s3/settings.h"
#include "storage/s3/store.h"

namespace dredge {
namespace s3 {
namespace {

constexpr std::array<std::string_view, 3> kSchemes{"s3", "s3a", "s3n"};

bool is_s3_scheme(std::string_view scheme) { return std::ranges::contains(kSchemes, scheme); }

struct Address {
  std::string bucket;
  /// The key has no final slash.
  std::string key;

  [[nodiscard]] std::string path() const { return join(bucket, key); }
};

/// Normalises a path into a key. Doubled slashes are part of an `s3:` key, as they are for Iceberg's
/// S3FileIO; Hadoop's schemes merge them.
std::string key_of(std::string_view path, bool keeps_slashes) {
  std::vector<std::string_view> names;
  for (const std::string_view name : split(path, '/')) {
    if (name == ".." && !names.empty()) names.pop_back();
    if (name != ".." && name != "." && (keeps_slashes || !name.empty())) names.push_back(name);
  }
  std::string key;
  for (const std::string_view name : names) key.append(name).append("/");
  return key.erase(key.find_last_not_of('/') + 1);
}

std::optional<Address> parse(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  if (!is_s3_scheme(scheme) || !location.substr(scheme.size()).starts_with("://")) return std::nullopt;
  const std::string_view rest = location.substr(scheme.size() + 3);
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (!is_plain_name(bucket)) return std::nullopt;
  return Address{.bucket = std::string(bucket),
                 .key = key_of(rest.substr(std::min(bucket.size() + 1, rest.size())), scheme == "s3")};
}

Address address_of(std::string_view location) {
  if (auto address = parse(location)) return std::move(*address);
  fail(ErrorKind::usage,
       "{}: expected s3://BUCKET/KEY; an endpoint and credentials go in AWS_ variables or fs.s3a settings",
       net::without_secrets(location));
}

void go_up(std::string& path) { path.resize(path.contains('/') ? path.rfind('/') : 0); }

class S3Store final : public Store {
 public:
  S3Store(net::Client& client, const Settings& conf)
      : client_(client), conf_(conf), shared_(client.connections().shared<SharedSettings>(conf.all(), conf)) {
    for (const auto& [warehouse, encryption] : encryption_of_warehouses(conf)) {
      if (const auto address = parse(warehouse)) warehouse_encryption_.emplace(address->path(), encryption);
    }
  }

  std::unique_ptr<InputFile> open(const std::string& location) override {
    return s3::open(file_at(location));
  }
  std::optional<Entry> stat(const std::string& location) override { return s3::stat(at(location)); }
  std::optional<Entry> stat_as(EntryKind expected, const std::string& location) override {
    return s3::stat(at(location), expected);
  }
  std::vector<Entry> list(const std::string& folder) override { return entries(folder, Depth::one_folder); }
  std::vector<Entry> list_tree(const std::string& folder) override {
    return entries(folder, Depth::whole_tree);
  }
  std::optional<std::vector<Entry>> list_small_tree(const std::string& folder) override {
    Listing listing = s3::list(at(folder), Depth::first_page_of_tree);
    return listing.is_whole ? std::optional(std::move(listing.entries)) : std::nullopt;
  }

  std::vector<std::string> list_names(const std::string& folder) override {
    std::vector<Entry> found = list(folder);
    std::vector<std::string> names;
    names.reserve(found.size());
    for (Entry& entry : found) names.push_back(std::move(entry.name));
    return names;
  }

  Medium medium(const std::string& /*location*/) override { return Medium::objects; }
  std::optional<Timestamp> time_at(const std::string& folder) override { return s3::time_at(at(folder)); }
  void check_removable(const std::string& folder) override { check_may_delete(at(folder)); }

  void grant(const std::string& prefix, const StorageProperties& properties) override {
    if (prefix.starts_with(kEncryptionGrant)) {
      const auto folder = parse(std::string_view(prefix).substr(kEncryptionGrant.size()));
      const std::scoped_lock lock(mutex_);
      if (folder) table_encryption_[folder->path()] = encryption_in(properties(false));
      return;
    }
    const auto address = parse(prefix);
    // A catalog may give a bare scheme for all of S3.
    const std::string_view start = std::string_view(prefix).substr(0, prefix.find_last_not_of(":/") + 1);
    if (!address && !prefix.empty() && !is_s3_scheme(start)) return;
    const std::scoped_lock lock(mutex_);
    grants_[address ? address->path() : ""] = {.properties = properties, .is_of_run = prefix.empty()};
  }

  std::optional<std::string> canonical(const std::string& location) override {
    // The parent of a bucket is nowhere.
    if (!is_s3_scheme(scheme_of(location)) || location.ends_with(":/")) return std::nullopt;
    return "s3://" + address_of(location).path();
  }

  std::unique_ptr<OutputFile> create(const std::string& location) override {
    return s3::create(file_at(location));
  }

  CommitOutcome put_if_absent(const std::string& location, std::string_view bytes) override {
    const Object file = file_at(location);
    shared_->check_once(file.account->config()->url(""), [&] { check_conditional_put(file); });
    return s3::put_if_absent(file, bytes);
  }

  std::shared_ptr<LockTable> lock_table(const std::string& /*location*/) override {
    return dynamodb_lock_table(client_, conf_, shared_->hadoop());
  }

  void replace(const std::string& location, std::string_view bytes) override {
    const Object file = file_at(location);
    file.send_or_throw("write", put_call(file, bytes));
  }

  void remove(const std::string& location) override { s3::remove(file_at(location)); }

  std::vector<std::optional<Error>> remove_all(std::span<const std::string> locations) override {
    std::vector<std::optional<Error>> failures(locations.size());
    std::map<const Account*, std::vector<Deletion>> by_account;
    for (size_t i = 0; i < locations.size(); ++i) {
      try {
        const Object file = file_at(locations[i]);
        by_account[file.account.get()].push_back({.file = file, .failure = &failures[i]});
      } catch (const Error& error) {
        failures[i] = error;
      }
    }
    for (const auto& [account, deletions] : by_account) s3::remove_all(deletions);
    return failures;
  }

  /// Deletes an empty folder's marker object, which is all that outlasts its files. Only markers that a
  /// listing showed are tried, as asking after others would cost a request for each folder.
  void remove_empty_folder(const std::string& folder) override {
    if (!is_marked(address_of(folder))) return;
    try {
      Object marker = file_at(folder);
      if (!s3::list(marker, Depth::one_folder).entries.empty()) return;
      marker.key += '/';
      s3::remove(marker);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the marker is in nobody's way.
    }
  }

 private:
  struct Grant {
    StorageProperties properties;
    /// This is true if the properties are the same for every table of the run, and never change.
    bool is_of_run = true;
    /// The accounts are keyed by bucket and encryption.
    std::map<std::pair<std::string, FolderEncryption>, std::shared_ptr<Account>> accounts;
  };

  /// Returns the encryption of the nearest table and the nearest warehouse that hold a path. The caller must
  /// hold `mutex_`.
  [[nodiscard]] FolderEncryption encryption_at(std::string path) const {
    FolderEncryption encryption;
    if (table_encryption_.empty() && warehouse_encryption_.empty()) return encryption;
    for (; !path.empty(); go_up(path)) {
      const auto table = table_encryption_.find(path);
      if (table != table_encryption_.end() && encryption.of_table.empty())
        encryption.of_table = table->second;
      if (!encryption.of_warehouses.empty()) continue;
      for (auto [each, end] = warehouse_encryption_.equal_range(path); each != end; ++each)
        encryption.of_warehouses.push_back(each->second);
    }
    return encryption;
  }

  std::shared_ptr<Account> account_for(const Address& address) {
    std::string prefix = address.path();
    const std::scoped_lock lock(mutex_);
    while (!grants_.contains(prefix)) go_up(prefix);
    Grant& grant = grants_.at(prefix);
    const FolderEncryption encryption = encryption_at(address.path());
    std::shared_ptr<Account>& account = grant.accounts[{address.bucket, encryption}];
    if (account) return account;
    const StorageProperties properties = [encryption, granted = grant.properties](bool renew) {
      return encryption.added_to(granted ? granted(renew) : Fields{});
    };
    auto login =
        grant.is_of_run ? shared_->login(address.bucket, properties(false)) : std::make_shared<Login>();
    account = std::make_shared<Account>(client_, *shared_, address.bucket, properties, std::move(login));
    return account;
  }

  Object at(const std::string& location) {
    const Address address = address_of(location);
    return {.location = location, .key = address.key, .account = account_for(address)};
  }

  /// Returns the object at a location, which must have a key. Without one, the same requests would create or
  /// delete the bucket.
  Object file_at(const std::string& location) {
    Object file = at(location);
    if (file.key.empty()) damaged("{}: this is a bucket, not a file", location);
    return file;
  }

  std::vector<Entry> entries(const std::string& folder, Depth depth) {
    Listing listing = s3::list(at(folder), depth);
    const std::string bucket = address_of(folder).bucket;
    const std::scoped_lock lock(mutex_);
    for (const std::string& key : listing.marked_folders) marked_folders_.insert(join(bucket, key));
    return std::move(listing.entries);
  }

  bool is_marked(const Address& folder) {
    const std::scoped_lock lock(mutex_);
    return marked_folders_.contains(folder.path());
  }

  net::Client& client_;
  Settings conf_;
  std::shared_ptr<SharedSettings> shared_;
  std::mutex mutex_;
  /// The grants are keyed by `bucket/key`. The empty prefix is always there.
  std::map<std::string, Grant> grants_{{"", {}}};
  /// These two are keyed by `bucket/key` too.
  std::map<std::string, Fields> table_encryption_;
  std::multimap<std::string, Fields> warehouse_encryption_;
  std::set<std::string> marked_folders_;
};

const StoreRegistration kS3Store({.schemes = {kSchemes.begin(), kSchemes.end()},
                                  .make = make_s3_store,
                                  .portable_settings = portable_settings});

}  // namespace
}  // namespace s3

std::unique_ptr<Store> make_s3_store(net::Client& client, const Settings& conf) {
  return std::make_unique<s3::S3Store>(client, conf);
}

}  // namespace dredge
