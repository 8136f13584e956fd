#include "rewrite/rewriter.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <ranges>
#include <utility>

#include "base/random.h"
#include "rewrite/memory_plan.h"
#include "rewrite/output_layout.h"
#include "rewrite/sort/clustering.h"
#include "rewrite/sort/sorter.h"
#include "rewrite/splice/wave.h"
#include "rewrite/unread_columns.h"
#include "runtime/background.h"
#include "runtime/reserve.h"

namespace dredge {
namespace {

int64_t live_rows(const MergeSet& set) {
  int64_t rows = 0;
  for (const Input& input : set.inputs) rows += input.live_rows();
  return rows;
}

std::string order_prefix(const Clustering& clustering) { return describe(clustering) + "; "; }

/// A Job rewrites one merge set.
class Job {
 public:
  Job(const Context& context, const Locator& table, const MergeSet& set, const RewriteSettings& settings,
      const CreateOutput& create, Background& flushes)
      : context_(context),
        table_(table),
        set_(set),
        settings_(settings),
        limit_(row_group_limit(settings)),
        bindings_(bind_inputs(set)),
        layout_(layout_for(set, bindings_, settings.write)),
        cost_(settings.memory_limit, limit_, layout_->leaves.size(), context.store.medium(table.root())),
        segments_(cut_into_segments(set.inputs, layout_->codec, limit_)),
        outputs_(
            *layout_, settings.target_size, live_rows(set),
            [&set, &create] { return create(*set.inputs.front().file.partition); }, flushes) {
    layout_->properties.emplace(kTargetKey, std::to_string(settings.target_size));
  }

  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  [[nodiscard]] size_t tasks() const { return segments_.size(); }

  [[nodiscard]] int64_t task_memory(size_t task) const {
    return reading_memory(segments_[task], settings_.memory_limit) +
           cost_.memory(uncompressed_bytes(segments_[task]));
  }

  /// Builds and writes one segment. Tasks must start in order.
  RewritePaths run_task(size_t task, MemoryBudget::Reservation memory) {
    RewritePaths paths;
    in_turn(task, segments_.size(), [&] { return build(task, paths); }, std::move(memory));
    return paths;
  }

  /// Returns about the size of the set's rows in Parquet's encodings, before compression.
  [[nodiscard]] int64_t bytes() const {
    int64_t bytes = 0;
    for (const Input& input : set_.inputs)
      bytes = std::min(bytes + uncompressed_bytes(input), WriteCost::kAnySize);
    return bytes;
  }

  /// Sorts and writes all of the set's rows. It is called instead of `run_task`.
  void run_sorted(const Workers& workers) {
    layout_->properties.emplace(kOrderKey, order_prefix(settings_.write.clustering) + random_uuid());
    const ReadLimits limits(settings_.memory_limit, kCopiesToSort);
    const SortSources sources{.count = set_.inputs.size(),
                              .read =
                                  [&](size_t source, const Schema& schema, const BatchVisitor& visit) {
                                    const Input& input = set_.inputs[source];
                                    read_live_rows(context_.store, table_, input.file, input.deleted, schema,
                                                   visit, limits);
                                  },
                              .rows = live_rows(set_),
                              .bytes = bytes()};
    ReadDemand demand;
    for (const Input& input : set_.inputs) demand.cover(input.demand);
    const int64_t group_bytes = sources.bytes / std::max<int64_t>(1, sources.rows / limit_.rows / 2);
    const SortReservation memory = reserve_for_sort(
        workers, settings_.memory_limit,
        {.reader = limits.memory_for(demand),
         .writer = cost_.memory(group_bytes) + limits.memory_for({.longest_row = demand.longest_row}),
         .bytes = sources.bytes});
    SortedRows sorted(workers, set_.schema, settings_.write.clustering, sources, memory.limits);
    const auto is_long_row = [&](const Bucket& part) { return part.bytes > memory.limits.part_bytes; };
    const int writers = std::ranges::any_of(sorted.parts(), is_long_row) ? 1 : memory.writers;
    write_sorted(workers.at_most(writers), sorted, group_bytes);
  }

  std::vector<NewFile> outputs() && {
    std::vector<NewFile> files = std::move(outputs_).files();
    for (NewFile& file : files) drop_shifted_bounds(set_, *layout_, file);
    return files;
  }

 private:
  /// Runs one of the tasks that take turns to write, which returns its last row group. A failure frees the
  /// tasks that wait for this one.
  void in_turn(size_t task, size_t tasks, const std::function<parquet::EncodedRowGroup()>& work,
               MemoryBudget::Reservation memory = {}) {
    try {
      outputs_.end_task(task, task + 1 == tasks, work(), std::move(memory));
    } catch (...) {
      outputs_.abandon();
      throw;
    }
  }

  /// Returns where the parts of each row group start, and where the last one's end.
  [[nodiscard]] std::vector<size_t> group_parts(std::span<const Bucket> parts) const {
    // The outputs are taken to compress nearly as well as the inputs did.
    constexpr double kFullness = 0.85;
    double stored = 0;
    double decoded = 1;
    for (const Segment& segment : segments_) stored += static_cast<double>(segment.bytes);
    for (const Bucket& part : parts) decoded += static_cast<double>(part.bytes);
    const double most_bytes = kFullness * static_cast<double>(limit_.bytes) * decoded / std::max(stored, 1.0);
    std::vector<size_t> starts{0};
    int64_t rows = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      const bool is_full = rows + (parts[i].rows / 2) > limit_.rows ||
                           static_cast<double>(bytes + parts[i].bytes) > most_bytes;
      if (is_full && rows > 0) {
        starts.push_back(i);
        rows = bytes = 0;
      }
      rows += parts[i].rows;
      bytes += parts[i].bytes;
    }
    starts.push_back(parts.size());
    return starts;
  }

  void write_sorted(const Workers& workers, SortedRows& sorted, int64_t group_bytes) {
    const std::vector<size_t> starts = group_parts(sorted.parts());
    const size_t tasks = starts.size() - 1;
    // The parts have settled the row groups, so the writer ends one only if it has too many bytes.
    const parquet::RowGroupLimit limit{.rows = INT32_MAX, .bytes = limit_.bytes};
    std::atomic<size_t> next = 0;
    workers.for_each("", tasks, [&](size_t) {
      // A task takes its number only once it runs, so none waits for a task that was stopped before it began.
      const size_t task = next++;
      in_turn(task, tasks, [&] {
        parquet::RowGroupWriter writer = writer_for(task, limit, group_bytes);
        for (size_t part = starts[task]; part < starts[task + 1]; ++part) {
          workers.check_stop();
          writer.add(sorted.take(part));
        }
        return writer.take();
      });
    });
  }

  parquet::RowGroupWriter writer_for(size_t task, parquet::RowGroupLimit limit, int64_t bytes) {
    return {*layout_, limit, cost_.limits(bytes),
            [this, task](const parquet::EncodedRowGroup& group) { outputs_.add(task, group); }};
  }

  BatchVisitor feeder(parquet::RowGroupWriter& writer) const {
    return [this, &writer](const Batch& batch) {
      context_.workers.check_stop();
      writer.add(batch);
      return true;
    };
  }

  parquet::EncodedRowGroup build(size_t task, RewritePaths& paths) {
    parquet::RowGroupWriter writer = writer_for(task, limit_, uncompressed_bytes(segments_[task]));
    Splicer splicer(*layout_, bindings_, settings_.reencode, writer);
    const auto same_file = [](const Piece& a, const Piece& b) { return a.input == b.input; };
    Wave wave;
    for (const auto pieces : segments_[task].pieces | std::views::chunk_by(same_file)) {
      context_.workers.check_stop();
      const Input& input = *pieces.front().input;
      if (!wave.has_room_for(input, wave_bytes(settings_.memory_limit))) wave.splice(splicer, paths);
      if (!input.decoded_whole) {
        wave.add(context_.store, table_.locate(input.file.path), pieces);
      } else {
        read_live_rows(context_.store, table_, input.file, input.deleted, set_.schema, feeder(writer),
                       ReadLimits(settings_.memory_limit, kCopiesToWrite));
        paths.decoded += input.file.size;
      }
    }
    wave.splice(splicer, paths);
    return writer.take();
  }

  const Context& context_;
  const Locator& table_;
  const MergeSet& set_;
  const RewriteSettings& settings_;
  parquet::RowGroupLimit limit_;
  Bindings bindings_;
  std::unique_ptr<parquet::FileLayout> layout_;
  WriteCost cost_;
  std::vector<Segment> segments_;
  OutputSeries outputs_;
};

/// Orders the tasks of all the jobs. A task waits for the one before it in its job, so adjacent tasks come
/// from different jobs where they can.
std::vector<std::pair<Job*, size_t>> interleaved_tasks(std::deque<Job>& jobs, int threads) {
  std::vector<std::pair<Job*, size_t>> tasks;
  for (const auto together : jobs | std::views::chunk(threads)) {
    const auto first = std::ssize(tasks);
    for (Job& job : together) {
      for (size_t task = 0; task < job.tasks(); ++task) tasks.emplace_back(&job, task);
    }
    std::ranges::stable_sort(tasks | std::views::drop(first), {}, &std::pair<Job*, size_t>::second);
  }
  return tasks;
}

RewritePaths run_tasks(const Workers& workers, std::deque<Job>& jobs) {
  const auto tasks = interleaved_tasks(jobs, workers.threads());
  std::vector<RewritePaths> paths(tasks.size());
  const auto memory = [&](size_t i) { return tasks[i].first->task_memory(tasks[i].second); };
  for_each_reserving(workers, "compacting", tasks.size(), memory,
                     [&](size_t i, MemoryBudget::Reservation& reserved) {
                       paths[i] = tasks[i].first->run_task(tasks[i].second, std::move(reserved));
                     });
  RewritePaths total;
  for (const RewritePaths& of_task : paths) total += of_task;
  return total;
}

/// Sorts each small set on a thread of its own, and then each large one on all the threads.
void run_sorts(const Workers& workers, std::deque<Job>& jobs) {
  std::vector<Job*> small;
  std::vector<Job*> large;
  for (Job& job : jobs) (job.bytes() < SortLimits().part_bytes ? small : large).push_back(&job);
  if (small.size() == 1) large.append_range(std::exchange(small, {}));
  workers.for_each("", small.size(), [&](size_t i) { small[i]->run_sorted(workers.at_most(1)); });
  for (Job* job : large) job->run_sorted(workers);
}

/// Returns how many threads flush outputs in the background. A remote store gets none, because there a file
/// holds its last part in memory until it is finished.
int flushing_threads(const Context& context, const Locator& table) {
  if (context.store.medium(table.root()) != Medium::disk) return 0;
  const int threads = context.workers.threads();
  return std::min(threads, context.workers.waiting().threads() - threads);
}

}  // namespace

parquet::RowGroupLimit row_group_limit(const RewriteSettings& settings) {
  constexpr int64_t kSmallest = 4 * kKiB;
  parquet::RowGroupLimit limit;
  limit.bytes = std::min({limit.bytes, settings.memory_limit / 16, settings.target_size / 4});
  if (const auto bytes = settings.write.row_group_bytes) {
    limit = {.rows = INT32_MAX,
             .bytes = std::min({*bytes, settings.memory_limit / 8, settings.target_size / 2})};
  }
  limit.bytes = std::max(limit.bytes, kSmallest);
  return limit;
}

Rewritten rewrite_files(const Context& context, const Locator& table, std::span<const MergeSet> sets,
                        const RewriteSettings& settings, const ReviewUnread& review,
                        const CreateOutput& create) {
  std::deque<Job> jobs;
  // This must be destroyed before the jobs, whose files it may still be writing after a failure.
  Background flushes(context.workers.pool(), flushing_threads(context, table));
  UnreadColumns unread(context, table);
  for (const MergeSet& set : sets)
    unread.add(set, jobs.emplace_back(context, table, set, settings, create, flushes).bindings());
  review(unread.all());
  Rewritten result;
  if (settings.write.clustering.keys.empty()) {
    result.paths = run_tasks(context.workers, jobs);
  } else {
    run_sorts(context.workers, jobs);
    for (const Input& input : sets | std::views::transform(&MergeSet::inputs) | std::views::join)
      result.paths.decoded += input.file.size;
  }
  for (Job& job : jobs) result.outputs.push_back(std::move(job).outputs());
  return result;
}

bool sorted_together(std::span<const Input> inputs, const Clustering& clustering) {
  const std::string& order = inputs.front().traits->order;
  return order.starts_with(order_prefix(clustering)) &&
         std::ranges::all_of(inputs, [&](const Input& input) { return input.traits->order == order; });
}

}  // namespace dredge
