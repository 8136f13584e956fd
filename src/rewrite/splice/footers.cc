#include "rewrite/splice/footers.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <set>

#include "file/parquet/demand.h"
#include "file/parquet/file_reader.h"
#include "runtime/reserve.h"
#include "table/access.h"

namespace dredge {
namespace {

class FooterTraitsPool {
 public:
  std::shared_ptr<const FooterTraits> share(FooterTraits traits) {
    const std::scoped_lock lock(mutex_);
    return {known_, &*known_->insert(std::move(traits)).first};
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<std::set<FooterTraits>> known_ = std::make_shared<std::set<FooterTraits>>();
};

FooterTraits traits_of(const parquet::FileReader& file) {
  const parquet::Footer& footer = file.footer();
  const auto property = [&](std::string_view key) {
    const auto found = footer.properties.find(key);
    return std::string(found == footer.properties.end() ? "" : found->second);
  };
  FooterTraits traits{.schema = file.schema(),
                      .calendar = parquet::SparkCalendar::of(footer),
                      .calendar_keys = parquet::SparkCalendar::keys_in(footer),
                      .arrow_schema = property(kArrowSchemaKey),
                      .order = property(kOrderKey),
                      .target_size = property(kTargetKey)};
  const auto is_int96 = [](const Leaf& leaf) {
    return leaf.field().stored_as->physical == parquet::Physical::int96;
  };
  if (std::ranges::any_of(file.schema()->leaves, is_int96))
    traits.java_int96 = footer.created_by.starts_with("parquet-mr");
  if (footer.row_groups.empty()) return traits;
  const std::vector<parquet::ChunkMetadata>& chunks = footer.row_groups.front().chunks;
  int64_t largest = -1;
  for (size_t i = 0; i < chunks.size(); ++i) {
    if (chunks[i].bloom_filter_offset) traits.bloom_filters.push_back(i);
    if (chunks[i].pages.length <= largest) continue;
    largest = chunks[i].pages.length;
    traits.codec = chunks[i].codec;
  }
  return traits;
}

FooterTraits read_footer(const InputFile& stored, Input& input) {
  const parquet::FileReader file(stored, parquet::FileReader::kFooterGuess);
  input.rows = file.footer().rows();
  if (input.file.rows && *input.file.rows != input.rows) {
    damaged("the file holds {} rows, but the table records {}; it may have been overwritten", input.rows,
            *input.file.rows);
  }
  for (const parquet::RowGroupMetadata& group : file.footer().row_groups) {
    RowGroupSize& size = input.row_groups.emplace_back(group.rows);
    for (const parquet::ChunkMetadata& chunk : group.chunks) {
      size.compressed += chunk.pages.length;
      size.uncompressed += chunk.uncompressed;
    }
  }
  for (size_t leaf = 0; leaf < file.schema()->leaves.size(); ++leaf) {
    const auto is_null = [&](const parquet::RowGroupMetadata& group) {
      return group.chunks[leaf].statistics.nulls == group.chunks[leaf].values;
    };
    input.all_null.push_back(std::ranges::all_of(file.footer().row_groups, is_null));
  }
  input.demand = parquet::demand_by_footer(file);
  return traits_of(file);
}

/// Estimates the memory for reading a footer. A remote store fetches the file's end, and the spool copies it.
int64_t footer_memory(const DataFile& file) {
  return 3 * std::clamp<int64_t>(file.size, 0, parquet::FileReader::kSmallFile);
}

}  // namespace

std::vector<Input> read_footers(const Context& context, const Locator& table, std::vector<DataFile> files) {
  std::vector<Input> inputs(files.size());
  FooterTraitsPool pool;
  const auto memory = [&](size_t i) { return footer_memory(files[i]); };
  for_each_reserving(
      readers_at(context, table.root()), "reading footers", files.size(), memory, [&](size_t i, auto&) {
        Input& input = inputs[i];
        input.file = std::move(files[i]);
        input.rows = input.file.rows.value_or(0);
        const std::string location = table.locate(input.file.path);
        about(location, [&] {
          const bool is_parquet = input.file.format == FileFormat::parquet;
          input.decoded_whole = !is_parquet;
          if (!is_parquet) input.demand = ReadDemand::guess(input.file.size);
          input.traits =
              pool.share(is_parquet ? read_footer(*context.store.open(location), input) : FooterTraits{});
        });
      });
  return inputs;
}

void find_deletes(const Context& context, const Locator& table, int64_t memory, std::span<Input> inputs) {
  const auto has_deletes = [](const Input& input) {
    return !input.file.deletes.empty() || !input.file.partition->deletes.empty();
  };
  if (std::ranges::none_of(inputs, has_deletes)) return;
  std::vector<DataFile> files;
  for (Input& input : inputs) {
    input.file.rows = input.rows;
    files.push_back(input.file);
  }
  std::vector<DeletedRows> deleted = find_deleted_rows(context, table, files, memory);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].deleted = std::move(deleted[i]);
}

void measure_pages(const Context& context, const Locator& table, std::span<Input* const> inputs) {
  std::vector<Input*> large;
  std::ranges::copy_if(inputs, std::back_inserter(large),
                       [](const Input* input) { return parquet::is_worth_measuring(input->demand); });
  const ReadLimits limits(context.workers.memory_limit(), kCopiesToWrite);
  const auto memory = [&](size_t i) { return large[i]->demand.open_file; };
  for_each_reserving(readers_at(context, table.root()), "", large.size(), memory, [&](size_t i, auto&) {
    Input& input = *large[i];
    const std::string location = table.locate(input.file.path);
    about(location, [&] {
      const std::unique_ptr<InputFile> stored = context.store.open(location);
      input.demand = parquet::measure_demand(parquet::FileReader(*stored, parquet::FileReader::kFooterGuess));
    });
    if (input.demand.largest_page > limits.whole_page()) input.decoded_whole = true;
  });
}

}  // namespace dredge
