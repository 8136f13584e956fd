#include "storage/s3/aws_profile.h"

#include <aws/common/string.h>
#include <aws/sdkutils/aws_profile.h>
#include <unistd.h>

#include <cctype>
#include <cstdlib>

#include "base/text.h"
#include "config/settings.h"
#include "storage/local/store.h"

namespace dredge::aws {
namespace {

using String = std::unique_ptr<aws_string, decltype(&aws_string_destroy)>;
using Profiles = std::shared_ptr<aws_profile_collection>;

aws_allocator* allocator() {
  static aws_allocator* const instance = [] {
    aws_sdkutils_library_init(aws_default_allocator());
    return aws_default_allocator();
  }();
  return instance;
}

String owned(aws_string* text) { return {text, aws_string_destroy}; }
String string_of(const std::string& text) {
  return owned(aws_string_new_from_c_str(allocator(), text.c_str()));
}

/// Reads one file of profiles. A file that cannot be opened counts as absent, as it does for AWS's own tools.
Profiles read_profiles(const String& path, aws_profile_source_type type) {
  if (!path || ::access(aws_string_c_str(path.get()), R_OK) != 0) return nullptr;
  const std::string name = aws_string_c_str(path.get());
  std::string text = LocalStore().read(name);
  text = std::string(without_byte_order_mark(text));
  const aws_byte_buf buffer = aws_byte_buf_from_array(text.data(), text.size());
  Profiles profiles(aws_profile_collection_new_from_buffer(allocator(), &buffer, type),
                    aws_profile_collection_release);
  if (!profiles || text.contains('\0')) {
    fail(ErrorKind::usage, "{}: expected UTF-8 text with `name = value` lines under [section] lines", name);
  }
  return profiles;
}

Profiles read_both_files() {
  const Profiles config =
      read_profiles(owned(aws_get_config_file_path(allocator(), nullptr)), AWS_PST_CONFIG);
  const Profiles keys =
      read_profiles(owned(aws_get_credentials_file_path(allocator(), nullptr)), AWS_PST_CREDENTIALS);
  return {aws_profile_collection_new_from_merge(allocator(), config.get(), keys.get()),
          aws_profile_collection_release};
}

std::optional<std::string> value_in(const aws_profile* section, const std::string& key,
                                    const std::string& below) {
  const auto* property =
      section == nullptr ? nullptr : aws_profile_get_property(section, string_of(key).get());
  if (property == nullptr) return std::nullopt;
  const aws_string* value = below.empty()
                                ? aws_profile_property_get_value(property)
                                : aws_profile_property_get_sub_property(property, string_of(below).get());
  if (value == nullptr || value->len == 0) return std::nullopt;
  return aws_string_c_str(value);
}

}  // namespace

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || trim(value).empty()) return std::nullopt;
  return std::string(trim(value));
}

Profile::Profile(const std::optional<std::string>& name)
    : name_(
          either(name, either(variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"))).value_or("default")),
      is_named_(name || name_ != "default"),
      profiles_(read_both_files()) {
  if (is_named_) require_present(name ? "the setting that names it" : "AWS_PROFILE");
}

Profile Profile::other(const std::string& name) const {
  Profile profile = *this;
  profile.name_ = name;
  profile.is_named_ = true;
  profile.require_present("source_profile");
  return profile;
}

void Profile::require_present(std::string_view named_by) const {
  if (aws_profile_collection_get_profile(profiles_.get(), string_of(name_).get()) != nullptr) return;
  fail(ErrorKind::usage, "AWS's config and credentials files have no profile '{}'; add it, or correct {}",
       name_, named_by);
}

std::optional<std::string> Profile::setting(const std::string& key, const std::string& below) const {
  return value_in(aws_profile_collection_get_profile(profiles_.get(), string_of(name_).get()), key, below);
}

std::optional<std::string> Profile::region() const {
  return either(either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")), setting("region"));
}

std::optional<std::string> Profile::endpoint(const std::string& service) const {
  const auto ignored =
      either(variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), setting("ignore_configured_endpoint_urls"));
  if (equals_ignoring_case(ignored.value_or(""), "true")) return std::nullopt;
  std::string name = "AWS_ENDPOINT_URL_";
  for (const unsigned char c : service) name += static_cast<char>(std::toupper(c));
  const auto own = variable(name);
  const aws_profile* services = aws_profile_collection_get_section(
      profiles_.get(), AWS_PROFILE_SECTION_TYPE_SERVICES, string_of(setting("services").value_or("")).get());
  return either(either(own, variable("AWS_ENDPOINT_URL")),
                either(value_in(services, service, "endpoint_url"), setting("endpoint_url")));
}

std::optional<bool> Profile::path_style() const {
  const std::string style = setting("s3", "addressing_style").value_or("auto");
  return style == "auto" ? std::nullopt : std::optional(style == "path");
}

}  // namespace dredge::aws
