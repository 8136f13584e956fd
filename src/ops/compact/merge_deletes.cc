#include "ops/compact/merge_deletes.h"

#include <algorithm>
#include <ranges>

#include "base/working_memory.h"
#include "rewrite/deletes/delete_writers.h"
#include "runtime/reserve.h"

namespace dredge {
namespace {

/// Writing one data file's deletes takes about this much memory.
constexpr int64_t kDeleteWriterBytes = 8 * kMiB;

class DeleteMerge {
 public:
  DeleteMerge(const Context& context, const Locator& table, const Rewrite& rewrite,
              const RewriteSettings& settings, Outputs& outputs)
      : context_(context), table_(table), rewrite_(rewrite), settings_(settings), outputs_(outputs) {}

  std::vector<NewDeletes> merge(std::span<Input> inputs) {
    find_deletes(context_, table_, memory(), inputs);
    std::vector<Input*> affected;
    for (Input& input : inputs) {
      if (input.deleted.count() > 0) affected.push_back(&input);
    }
    if (affected.empty()) return {};
    std::vector<NewDeletes> written =
        rewrite_.writes_vectors() ? write_vectors(affected) : write_positions(affected);
    if (!context_.dry_run) read_back(affected, written);
    for (Input& input : inputs) input.deleted = {};
    return written;
  }

 private:
  [[nodiscard]] int64_t memory() const { return working_memory(settings_.memory_limit) / 2; }

  std::vector<NewDeletes> write_vectors(std::span<Input* const> inputs) {
    const CreatedFile created = outputs_.create(rewrite_.new_delete_path(*inputs.front()->file.partition));
    PuffinWriter writer(created.path, *created.file);
    for (const Input* input : inputs) writer.add(input->file.path, input->deleted);
    return std::move(writer).finish();
  }

  std::vector<NewDeletes> write_positions(std::span<Input* const> inputs) {
    std::vector<NewDeletes> written(inputs.size());
    for_each_reserving(
        context_.workers, "merging deletes", inputs.size(), [](size_t) { return kDeleteWriterBytes; },
        [&](size_t i, auto&) {
          const DataFile& file = inputs[i]->file;
          const CreatedFile created = outputs_.create(rewrite_.new_delete_path(*file.partition));
          written[i] = write_position_deletes(file.path, inputs[i]->deleted, settings_.write, *created.file);
          written[i].path = created.path;
        });
    return written;
  }

  void read_back(std::span<Input* const> inputs, std::span<const NewDeletes> written) const {
    const auto bare = std::make_shared<const Partition>();
    std::vector<DataFile> files;
    for (const auto& [input, deletes] : std::views::zip(inputs, written)) {
      const DeleteFile file{.kind = deletes.vector ? DeleteFile::Kind::vector : DeleteFile::Kind::positions,
                            .location = table_.locate(deletes.path),
                            .rows = deletes.rows,
                            .offset = deletes.vector ? deletes.vector->offset : 0,
                            .length = deletes.vector ? deletes.vector->length : 0,
                            .lowest_path = input->file.path,
                            .highest_path = input->file.path};
      files.push_back({.path = input->file.path,
                       .rows = input->rows,
                       .partition = bare,
                       .deletes = {std::make_shared<const DeleteFile>(file)}});
    }
    for (const auto& [input, found] :
         std::views::zip(inputs, find_deleted_rows(context_, table_, files, memory()))) {
      if (found.count() == input->deleted.count() && found.includes(input->deleted)) continue;
      fail(ErrorKind::failed,
           "{}: its new deletes do not read back as they were written, so they were not committed",
           table_.locate(input->file.path));
    }
  }

  const Context& context_;
  const Locator& table_;
  const Rewrite& rewrite_;
  const RewriteSettings& settings_;
  Outputs& outputs_;
};

}  // namespace

Replacement merge_deletes(const Context& context, const Locator& table, const Rewrite& rewrite,
                          const RewriteSettings& settings, std::vector<DataFile> files, Outputs& outputs) {
  if (!settings.write.obstacle.empty()) refuse("{}", settings.write.obstacle);
  Replacement replacement{.partition = files.front().partition, .keeps_inputs = true};
  std::vector<Input> inputs = read_footers(context, table, std::move(files));
  DeleteMerge merge(context, table, rewrite, settings, outputs);
  // A row takes a bit, twice over while it is read back, so this many take a quarter of the memory.
  const int64_t most_rows = working_memory(settings.memory_limit);
  for (std::span<Input> rest = inputs; !rest.empty();) {
    size_t count = 0;
    for (int64_t rows = 0; count < rest.size() && rows < most_rows; ++count) rows += rest[count].rows;
    replacement.deletes.append_range(merge.merge(rest.first(count)));
    rest = rest.subspan(count);
  }
  for (Input& input : inputs) replacement.inputs.push_back(std::move(input.file));
  return replacement;
}

}  // namespace dredge
