#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/iceberg/compact/manifest_types.hpp>
#include <dredge/iceberg/detail/writing/batches.hpp>
#include <dredge/iceberg/detail/writing/manifest_series.hpp>
#include <dredge/iceberg/detail/writing/replacement.hpp>
#include <dredge/iceberg/manifests.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace dredge::iceberg::detail {

/// Chooses and rewrites manifests. What it wrote for one head serves the next, if that still has the same inputs.
class ManifestMerger {
public:
    explicit ManifestMerger(const ManifestOptions& options) : options_(options) {}

    ManifestReport plan(const TableHandle& table) {
        choose(table, head_manifests(table));
        return report_;
    }

    [[nodiscard]] const ManifestReport& report() const { return report_; }

    std::optional<Replacement> build(const TableHandle& base, NewFiles& files) {
        const std::vector<Manifest> head = head_manifests(base);
        const auto is_replaced = [&](const Manifest& manifest) { return replaced_.contains(identity_of(manifest)); };
        if (replaced_.empty() || version_ != base.state().metadata().format_version ||
            std::cmp_not_equal(std::ranges::count_if(head, is_replaced), replaced_.size())) {
            choose(base, head);
            write_all(base, files);
        }
        if (replaced_.empty()) {
            return std::nullopt;
        }
        Replacement replacement;
        std::ranges::remove_copy_if(head, std::back_inserter(replacement.manifests), is_replaced);
        replacement.changes.state("manifests-kept", std::ssize(replacement.manifests));
        replacement.changes.state("manifests-created", std::ssize(written_));
        replacement.changes.state("manifests-replaced", std::ssize(replaced_));
        replacement.changes.state("entries-processed", entries_);
        replacement.manifests.insert(replacement.manifests.end(), written_.begin(), written_.end());
        return replacement;
    }

private:
    static std::uint64_t bytes_of(const Manifest& manifest) {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(manifest.bytes, 0));
    }

    [[nodiscard]] std::vector<Manifest> head_manifests(const TableHandle& table) const {
        const Snapshot* head = choose_snapshot(table.state().metadata()).snapshot;
        return head == nullptr ? std::vector<Manifest>()
                               : read_manifests(table.fs(), table.state(), *head, options_.read);
    }

    [[nodiscard]] bool is_small(const Manifest& manifest) const { return bytes_of(manifest) < target_bytes_ / 4 * 3; }

    /// The margin is for a header, which no split makes smaller.
    [[nodiscard]] bool is_oversize(const Manifest& manifest) const {
        return bytes_of(manifest) / 2 > target_bytes_ && bytes_of(manifest) > (1U << 20U) && manifest.files.live() > 1;
    }

    /// It is taken even alone. A list of format version 1 may not count the removals.
    [[nodiscard]] bool needs_rewriting(const Manifest& manifest) const {
        return is_oversize(manifest) || (options_.purge && manifest.files.deleted != 0);
    }

    void choose(const TableHandle& table, std::span<const Manifest> head) {
        const Table& state = table.state();
        target_bytes_ = options_.target_size ? *options_.target_size : manifest_target_of(state);
        if (target_bytes_ == 0) {
            throw Error(ErrorKind::invalid_argument, "", "option `target_size` must be more than 0");
        }
        version_ = state.metadata().format_version;
        report_ = {.snapshot_id = state.metadata().current_snapshot_id};
        chosen_.clear();
        std::vector<Manifest> candidates;
        std::ranges::copy_if(head, std::back_inserter(candidates),
                             [&](const Manifest& manifest) { return is_small(manifest) || needs_rewriting(manifest); });
        sort_into_kinds(table, candidates);
        std::erase_if(chosen_, [&](const auto& kind) {
            const std::vector<Manifest>& manifests = kind.second;
            return manifests.size() < std::max<std::size_t>(options_.min_files, 2) &&
                   std::ranges::none_of(manifests, [&](const Manifest& manifest) { return needs_rewriting(manifest); });
        });
        for (const auto& [kind, manifests] : chosen_) {
            ManifestGroup& group = report_.groups.emplace_back(ManifestGroup{kind.spec_id, kind.holds_deletes});
            for (const Manifest& manifest : manifests) {
                group.inputs.push_back(shown_path(state, state.resolve(manifest.path)));
                group.bytes_in += bytes_of(manifest);
            }
            group.bytes_out = group.bytes_in;
            group.manifests_out = 1 + (group.bytes_in / target_bytes_);
        }
    }

    void sort_into_kinds(const TableHandle& table, std::span<const Manifest> manifests) {
        ManifestSource source(table.fs(), table.state(), options_.read.check_totals);
        std::map<std::string_view, int> listings;
        std::ranges::for_each(manifests, [&](const Manifest& manifest) { ++listings[manifest.path]; });
        const auto kind_or_obstacle = [&](std::size_t i) -> std::variant<ManifestKind, std::string> {
            const Manifest& manifest = manifests[i];
            if (listings.at(manifest.path) > 1) {
                return "the snapshot lists it twice";
            }
            try {
                std::ranges::for_each(source.spec_of(manifest).fields, partition_type);
                return ManifestKind{manifest.holds_deletes, manifest.spec_id, source.other_fields_of(manifest)};
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::unsupported) {
                    throw;
                }
                return error.message();
            }
        };
        parallel_in_order(manifests.size(), pace_for(table), kind_or_obstacle, [&](std::size_t i, const auto& found) {
            if (const auto* kind = std::get_if<ManifestKind>(&found)) {
                chosen_[*kind].push_back(manifests[i]);
            } else {
                hold(report_.held, {"not_rewritten"_code, std::get<std::string>(found)}, bytes_of(manifests[i]));
            }
        });
    }

    [[nodiscard]] Pace pace_for(const TableHandle& table) const {
        return pace_of(table.fs().traits(), table.state().root(), options_.read.threads);
    }

    void write_all(const TableHandle& base, NewFiles& files) {
        replaced_.clear();
        written_.clear();
        entries_ = 0;
        for (auto group = report_.groups.begin(); const auto& [kind, manifests] : chosen_) {
            group->bytes_out = 0;
            for (Manifest& manifest : merge(base, kind, manifests, files)) {
                group->outputs.push_back(shown_path(base.state(), base.state().resolve(manifest.path)));
                group->bytes_out += bytes_of(manifest);
                written_.push_back(std::move(manifest));
            }
            group->manifests_out = group->outputs.size();
            ++group;
            std::ranges::transform(manifests, std::inserter(replaced_, replaced_.end()), identity_of);
        }
    }

    /// Each output but the last reaches the target, so a second run finds at most one that is small.
    std::vector<Manifest> merge(const TableHandle& base, const ManifestKind& kind, std::span<const Manifest> manifests,
                                NewFiles& files) {
        ManifestSeries series(base.state(), kind, files, target_bytes_);
        for (const auto& batch : batches_of(manifests, *base.state().metadata().spec(kind.spec_id))) {
            for_each_in_order(base, batch, [&](const EncodedEntry& entry) {
                series.add(entry);
                ++entries_;
            });
        }
        return std::move(series).finish();
    }

    template <class Visit>
    void for_each_in_order(const TableHandle& base, std::span<const Manifest> manifests, Visit visit) const {
        ManifestSource source(base.fs(), base.state(), options_.read.check_totals);
        const auto read = [&](std::size_t i) {
            require_not_stopped();
            const PartitionSpec& spec = source.spec_of(manifests[i]);
            const EntryEncoder encoder(version_, spec);
            std::vector<EncodedEntry> entries;
            source.read_whole(manifests[i], {},
                              [&](const EntryReader& reader) { entries.push_back(encoder.carry(reader)); });
            return entries;
        };
        std::vector<std::vector<EncodedEntry>> all(manifests.size());
        pace_for(base).for_each(manifests.size(), [&](std::size_t i) { all[i] = read(i); });
        const auto is_below = [](const Value& left, const Value& right) {
            return !is_nan(left) && (is_nan(right) || left < right);
        };
        // Neighbours mostly share a partition, so it sorts their runs.
        std::vector<std::span<EncodedEntry>> runs;
        for (EncodedEntry& entry : all | std::views::join) {
            if (!runs.empty() && &runs.back().back() + 1 == &entry &&
                runs.back().front().partition == entry.partition) {
                runs.back() = {runs.back().data(), runs.back().size() + 1};
            } else {
                runs.emplace_back(&entry, 1);
            }
        }
        std::ranges::stable_sort(runs, [&](std::span<const EncodedEntry> left, std::span<const EncodedEntry> right) {
            return std::ranges::lexicographical_compare(left[0].partition, right[0].partition, is_below);
        });
        std::ranges::for_each(runs | std::views::join, visit);
    }

    ManifestOptions options_;
    std::uint64_t target_bytes_ = 0;
    int version_ = 0;
    std::map<ManifestKind, std::vector<Manifest>> chosen_;
    ManifestReport report_;
    std::set<ManifestIdentity> replaced_;
    std::vector<Manifest> written_;
    std::int64_t entries_ = 0;
};

}  // namespace dredge::iceberg::detail
