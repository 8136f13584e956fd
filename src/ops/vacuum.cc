#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/flat_index.h"
#include "base/text.h"
#include "model/access.h"
#include "ops/deleter.h"
#include "ops/listing.h"
#include "ops/sweep.h"
#include "store/listed_store.h"
#include "store/location.h"

namespace dredge {
namespace {

using Kind = Claim::Kind;

/// The strongest claim on each listed file, under whichever spelling it was made.
class Ledger {
 public:
  Ledger(Store& store, Territory& territory, std::span<const ListedFile> files, Timestamp cutoff)
      : store_(store),
        territory_(territory),
        files_(files),
        cutoff_(cutoff),
        positions_(files.size()),
        claims_(files.size()) {
    for (size_t i = 0; i < files.size(); ++i) positions_.add(hash_of(files[i].relative_path), i);
  }

  void add(const std::string& location, const Claim& claim) {
    if (record(territory_.path_of(location), claim)) return;
    if (claim.kind == Kind::removed && claim.since <= cutoff_) return;
    // The location may be a link to a listed file.
    const auto target = store_.canonical(location);
    if (record(target, claim)) return;
    if (claim.kind == Kind::current) require_present(store_, location);
    if (!target || !relative_to(territory_.root(), *target))
      names_elsewhere_.emplace(name_in_folder(location));
  }

  /// The table decides about these itself.
  void set_aside(std::span<const std::string> locations) {
    for (const std::string& location : locations)
      record(territory_.path_of(location), {.kind = Kind::bookkeeping});
  }

  [[nodiscard]] const std::optional<Claim>& claim_on(size_t position) const { return claims_[position]; }

  [[nodiscard]] bool is_claimed(const ListedFile& file) const {
    const auto position = position_of(file.relative_path);
    return position && claims_[*position];
  }

  /// A mount or a copy can make a location outside the root the very file that was listed.
  [[nodiscard]] bool is_needed_elsewhere(const ListedFile& file) const {
    return names_elsewhere_.contains(name_in_folder(file.relative_path));
  }

 private:
  [[nodiscard]] std::optional<size_t> position_of(std::string_view relative_path) const {
    return positions_.find(hash_of(relative_path),
                           [&](size_t i) { return files_[i].relative_path == relative_path; });
  }

  bool record(const std::optional<std::string>& path, const Claim& claim) {
    const auto relative = path ? relative_to(territory_.root(), *path) : std::nullopt;
    const auto position = relative ? position_of(*relative) : std::nullopt;
    if (!position) return false;
    std::optional<Claim>& held = claims_[*position];
    if (!held || claim.kind < held->kind || (claim.kind == held->kind && claim.since > held->since))
      held = claim;
    return true;
  }

  Store& store_;
  Territory& territory_;
  std::span<const ListedFile> files_;
  Timestamp cutoff_;
  FlatIndex positions_;
  std::vector<std::optional<Claim>> claims_;
  std::set<std::string, std::less<>> names_elsewhere_;
};

/// Sorts files into garbage and those that stay, and notes why they stay.
class Judge {
 public:
  Judge(const Sweep& sweep, Timestamp now)
      : sweep_(sweep),
        now_(now),
        recently_removed_(fmt::format("versions within the retention of {} still read them",
                                      format_duration(sweep.retention.period))),
        young_orphan_(fmt::format("no commit names them, but one still may, as they are younger than {}",
                                  format_duration(sweep.retention.orphan_age()))) {}

  bool is_garbage(const ListedFile& file, const std::optional<Claim>& claim) {
    if (!claim) return has_passed(file.modified + sweep_.retention.orphan_age(), file, young_orphan_);
    const Duration period = sweep_.retention.period;
    if (claim->kind == Kind::removed) {
      // A file younger than its own removal was put back, perhaps for a commit that is still to come.
      return has_passed(std::max(claim->since, file.modified) + period, file, recently_removed_);
    }
    if (claim->kind == Kind::retained) {
      note_kept(sweep_.kept, "older versions, branches or tags need them until they expire", file.size,
                claim->since == Timestamp{} ? std::nullopt : std::optional(claim->since + period));
    } else if (claim->kind == Kind::pending) {
      note_kept(sweep_.kept, "a streaming writer has staged them for a commit", file.size);
    }
    return false;
  }

 private:
  bool has_passed(Timestamp removable_at, const ListedFile& file, std::string_view reason) {
    if (removable_at > now_) note_kept(sweep_.kept, reason, file.size, removable_at);
    return removable_at <= now_;
  }

  const Sweep& sweep_;
  Timestamp now_;
  std::string recently_removed_;
  std::string young_orphan_;
};

std::vector<ListedFile> choose_garbage(const Sweep& sweep, const Listing& listing, const Ledger& ledger,
                                       std::string_view doubt, Timestamp now) {
  Judge judge(sweep, now);
  std::vector<ListedFile> garbage;
  for (size_t i = 0; i < listing.files.size(); ++i) {
    const ListedFile& file = listing.files[i];
    if (!judge.is_garbage(file, ledger.claim_on(i))) continue;
    if (ledger.is_needed_elsewhere(file)) {
      note_kept(sweep.kept, "the table needs files of the same names outside its folder, which may be these",
                file.size);
    } else if (!ledger.claim_on(i) && !doubt.empty()) {
      refuse("{}: cannot prove that {} is unneeded, so nothing was deleted: {}", sweep.table.root(),
             file.relative_path, doubt);
    } else {
      garbage.push_back(file);
    }
  }
  for (const ListedFile& file : listing.staged) {
    if (judge.is_garbage(file, std::nullopt)) garbage.push_back(file);
  }
  return garbage;
}

}  // namespace

void vacuum_table(const Sweep& sweep) {
  ListedStore store(sweep.context.store);
  const Context context = through(store, sweep.context);
  // The time comes before the listing and the listing before the census, so that whatever a writer does
  // meanwhile makes a file look younger or more needed, and never less.
  const Timestamp now = context.clock.now();
  if (!context.cluster) store.list_ahead(sweep.table.root());
  Territory territory(context.store, sweep.table);
  const Listing listing = list_table(context, sweep.table, territory);
  Ledger ledger(context.store, territory, listing.files, now - sweep.retention.period);
  const Census census =
      sweep.table.census(sweep.retention, listing.files, std::bind_front(&Ledger::add, &ledger));
  ledger.set_aside(census.released.files);
  ledger.set_aside(census.released.in_order);
  const std::vector<ListedFile> garbage = choose_garbage(sweep, listing, ledger, census.doubt, now);

  Deleter deleter(context, territory, sweep, now);
  const auto was_removed = [&](const ListedFile& file) { return ledger.is_claimed(file); };
  if (census.before_removed_go && std::ranges::any_of(garbage, was_removed)) census.before_removed_go();
  deleter.release(census.released);
  deleter.sweep(garbage);

  std::string& summary = sweep.report.summary;
  summary =
      sweep.report.changed ? describe_deleted(sweep) : "no file is both unneeded and old enough to delete";
  if (listing.nested_tables > 0)
    summary += fmt::format("; left {} alone", counted(listing.nested_tables, "nested table"));
}

}  // namespace dredge
