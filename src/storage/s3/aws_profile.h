#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct aws_profile_collection;

namespace dredge::aws {

/// Returns the trimmed value of an environment variable, or nothing if it is unset or blank.
std::optional<std::string> variable(const std::string& name);

/// A Profile gives the settings that AWS's own tools would use: the `AWS_` variables, and then a profile in
/// `~/.aws`.
class Profile {
 public:
  /// Reads AWS's config and credentials files. Without a name, the profile is the one in `AWS_PROFILE`, or
  /// else `default`.
  explicit Profile(const std::optional<std::string>& name);

  /// Returns another profile from the same files.
  [[nodiscard]] Profile other(const std::string& name) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Returns whether somebody asked for this profile, so that no other identity may stand in for it.
  [[nodiscard]] bool is_named() const { return is_named_; }
  /// Returns the value of `key` in the profile, or with `below` the value of that key indented under it.
  [[nodiscard]] std::optional<std::string> setting(const std::string& key,
                                                   const std::string& below = "") const;
  [[nodiscard]] std::optional<std::string> region() const;
  /// Returns the endpoint that is configured for `service`, such as `s3` or `glue`.
  [[nodiscard]] std::optional<std::string> endpoint(const std::string& service) const;
  [[nodiscard]] std::optional<bool> path_style() const;
  /// Returns all the profiles, in the form that AWS's library takes.
  [[nodiscard]] aws_profile_collection* collection() const { return profiles_.get(); }

 private:
  void require_present(std::string_view named_by) const;

  std::string name_;
  bool is_named_;
  std::shared_ptr<aws_profile_collection> profiles_;
};

}  // namespace dredge::aws
