#pragma once

#include "storage/store.h"

namespace dredge {

/// The LocalStore serves bare paths and `file:` URLs. It refuses any other location without contacting it.
class LocalStore : public Store {
 public:
  std::unique_ptr<InputFile> open(const std::string& location) override;
  std::optional<Entry> stat(const std::string& location) override;
  std::vector<Entry> list(const std::string& folder) override;
  std::vector<Entry> list_kinds(const std::string& folder) override;
  std::vector<std::string> list_names(const std::string& folder) override;
  std::optional<std::string> canonical(const std::string& location) override;
  std::optional<Timestamp> time_at(const std::string& folder) override;
  std::unique_ptr<OutputFile> create(const std::string& location) override;
  CommitOutcome put_if_absent(const std::string& location, std::string_view bytes) override;
  void replace(const std::string& location, std::string_view bytes) override;
  void remove(const std::string& location) override;
  std::shared_ptr<void> hold(const std::string& location) override;
  void remove_empty_folder(const std::string& folder) override;
};

}  // namespace dredge
