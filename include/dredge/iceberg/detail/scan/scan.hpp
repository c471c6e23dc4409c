#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/detail/scan/pruner.hpp>
#include <dredge/iceberg/detail/scan/residual.hpp>
#include <dredge/iceberg/scan/types.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

class Scan {
public:
    Scan(const AnyFs& fs, const Table& table, const ScanOptions& options)
        : options_(&options),
          chosen_(choose_snapshot(table.metadata(), options.snapshot)),
          source_(fs, table, options.read.check_totals),
          pruner_(options.filter.expression(), table.metadata(), *chosen_.schema),
          wanted_(pruner_.columns()),
          deletes_(table.metadata()),
          pace_(pace_of(fs.traits(), table.root(), options.read.threads)) {}

    ScanReport run(const std::function<void(ScanTask&&)>& visit) && {
        if (pruner_.has_computed_part()) {
            report_.notices.emplace_back(
                "Part of the filter computes a value or compares two columns, so that part skips no files.");
        }
        if (chosen_.snapshot == nullptr) {
            return std::move(report_);
        }
        report_.snapshot_id = chosen_.snapshot->id;
        source_.read_list(*chosen_.snapshot, true, [&](const Manifest& manifest) { sort_out(manifest); });
        if (!data_manifests_.empty()) {
            index_deletes();
        }
        parallel_in_order(
            data_manifests_.size(), pace_, [&](std::size_t i) { return read_data(data_manifests_[i]); },
            [&](std::size_t, Outcome outcome) {
                tally(outcome);
                for (ScanTask& task : outcome.tasks) {
                    if (!is_stopped()) {
                        visit(std::move(task));
                    }
                }
            });
        report_.is_stopped = is_stopped();
        finish_counts();
        return std::move(report_);
    }

private:
    /// How far a file got.
    enum Reached : std::uint8_t { summary, partition, statistics, kept };
    using PartitionStages = std::unordered_map<std::size_t, Reached>;

    struct Outcome {
        std::vector<ScanTask> tasks{};
        std::array<std::uint64_t, 4> files{};
        std::array<std::uint64_t, 4> bytes{};
        PartitionStages partitions{};
        bool is_read = false;
    };

    /// What holds for all of a manifest's neighbouring entries that share a partition.
    struct PartitionRun {
        std::optional<std::size_t> number{};
        std::string key{};
        bool is_kept = false;
        Reached* furthest = nullptr;
        std::shared_ptr<const Filter> residual{};
    };

    [[nodiscard]] bool is_stopped() const { return options_->stop.stop_requested(); }

    ScanCounts& counts_at(std::size_t stage) {
        return *std::array{&report_.skipped_by_summary, &report_.skipped_by_partition, &report_.skipped_by_statistics,
                           &report_.kept}
                    .at(stage);
    }

    void sort_out(const Manifest& manifest) {
        ++report_.manifests_total;
        const auto live = manifest.files.live();
        const bool is_needed = live != 0 && pruner_.keeps_manifest(manifest, source_.spec_of(manifest));
        if (manifest.holds_deletes) {
            has_deletes_ = has_deletes_ || live != 0;
            if (is_needed) {
                delete_manifests_.push_back(manifest);
            }
        } else if (is_needed || (options_->count_skipped && live != 0)) {
            data_manifests_.push_back(manifest);
        } else {
            ScanCounts& skipped = report_.skipped_by_summary;
            ++skipped.manifests;
            skipped.files = skipped.files && live ? std::optional{*skipped.files + static_cast<std::uint64_t>(*live)}
                                                  : std::nullopt;
            has_unread_files_ = has_unread_files_ || live != 0;
        }
    }

    void index_deletes() {
        report_.manifests_read += delete_manifests_.size();
        const auto read = [&](std::size_t i) {
            const PartitionSpec& spec = source_.spec_of(delete_manifests_[i]);
            std::vector<ContentFile> files;
            source_.read_entries(delete_manifests_[i], &spec, {}, [&](const EntryReader& reader) {
                if (pruner_.keeps_partition(reader.partition(), spec)) {
                    files.push_back(source_.to_file(reader, true));
                }
            });
            return files;
        };
        const auto index = [&](std::size_t, std::vector<ContentFile> files) {
            for (ContentFile& file : files) {
                if (pruner_.keeps_delete(file)) {
                    deletes_.add(std::move(file), wanted_);
                }
            }
        };
        parallel_in_order(delete_manifests_.size(), pace_, read, index);
    }

    Outcome read_data(const Manifest& manifest) {
        const PartitionSpec& spec = source_.spec_of(manifest);
        const bool is_needed = pruner_.keeps_manifest(manifest, spec);
        Outcome outcome{.is_read = !is_stopped()};
        if (!outcome.is_read) {
            return outcome;
        }
        PartitionRun run;
        source_.read_entries(manifest, &spec, wanted_, [&](const EntryReader& reader) {
            if (run.number != reader.partition_number()) {
                write_partition_key(run.key, spec.id, reader.partition());
                run.number = reader.partition_number();
                run.is_kept = is_needed && pruner_.keeps_partition(reader.partition(), spec);
                run.furthest = &outcome.partitions[std::hash<std::string>{}(run.key)];
                run.residual = nullptr;
            }
            Reached reached = is_needed ? partition : summary;
            if (run.is_kept) {
                reached = pruner_.keeps_statistics(reader) ? kept : statistics;
            }
            ++outcome.files.at(reached);
            outcome.bytes.at(reached) += static_cast<std::uint64_t>(reader.entry().bytes);
            *run.furthest = std::max(*run.furthest, reached);
            if (reached == kept) {
                ScanTask& task =
                    outcome.tasks.emplace_back(ScanTask{source_.to_file(reader, options_->with_statistics)});
                task.deletes = deletes_.deletes_for(task.file, reader);
                task.residual = run.residual = run.residual ? run.residual : residual_for(reader.partition(), spec);
            }
        });
        return outcome;
    }

    std::shared_ptr<const Filter> residual_for(std::span<const Value> values, const PartitionSpec& spec) {
        const std::scoped_lock lock(residuals_mutex_);
        const Residuals& residuals =
            residuals_.try_emplace(spec.id, options_->filter.expression(), *chosen_.schema, spec).first->second;
        const auto [known, is_new] = known_residuals_.try_emplace(residuals.judge(values));
        if (is_new) {
            known->second = std::make_shared<const Filter>(residuals.residual(known->first));
        }
        return known->second;
    }

    static void advance(PartitionStages& partitions, std::size_t key, Reached reached) {
        Reached& furthest = partitions[key];
        furthest = std::max(furthest, reached);
    }

    void tally(const Outcome& outcome) {
        if (!outcome.is_read) {
            return;
        }
        ++report_.manifests_read;
        std::size_t furthest = summary;
        for (std::size_t stage = summary; stage <= kept; ++stage) {
            ScanCounts& counts = counts_at(stage);
            if (counts.files) {
                *counts.files += outcome.files.at(stage);
            }
            *counts.bytes += outcome.bytes.at(stage);
            furthest = outcome.files.at(stage) != 0 ? stage : furthest;
        }
        ++counts_at(furthest).manifests;
        for (const auto& [key, reached] : outcome.partitions) {
            advance(partitions_, key, reached);
        }
    }

    void finish_counts() {
        for (const auto& [key, reached] : partitions_) {
            ++*counts_at(reached).partitions;
        }
        if (!has_unread_files_) {
            return;
        }
        // The snapshot's summary gives the rest of the bytes, unless it counts delete files too.
        const std::uint64_t seen = *counts_at(partition).bytes + *counts_at(statistics).bytes + *counts_at(kept).bytes;
        const std::int64_t total = chosen_.snapshot->figure("total-files-size").value_or(-1);
        const bool is_known = !has_deletes_ && std::cmp_greater(total, seen);
        report_.skipped_by_summary.bytes =
            is_known ? std::optional{static_cast<std::uint64_t>(total) - seen} : std::nullopt;
        report_.skipped_by_summary.partitions = std::nullopt;
    }

    const ScanOptions* options_;
    ChosenSnapshot chosen_;
    ManifestSource source_;
    Pruner pruner_;
    WantedColumns wanted_;
    DeleteIndex deletes_;
    Pace pace_;
    std::vector<Manifest> data_manifests_;
    std::vector<Manifest> delete_manifests_;
    PartitionStages partitions_;
    std::mutex residuals_mutex_;
    std::map<std::int32_t, Residuals> residuals_;
    std::map<Residuals::Verdicts, std::shared_ptr<const Filter>> known_residuals_;
    bool has_deletes_ = false;
    bool has_unread_files_ = false;
    ScanReport report_;
};

}  // namespace dredge::iceberg::detail
