#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/detail/reach/key_set.hpp>
#include <dredge/iceberg/options.hpp>

#include <functional>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace dredge::iceberg::detail {

enum class Role : std::uint8_t { data, deletes, statistics, manifest, manifest_list, metadata };

/// A file that metadata names. `path` lasts only for the call that receives it.
struct Reference {
    std::string_view path;  ///< Relative to the table's folder if inside it; otherwise whole.
    bool is_inside = false;
    KeySet::Key key = 0;
    Role role = Role::data;
    std::uint64_t bytes = 0;
    std::size_t snapshot = 0;  ///< The position of the first snapshot that reaches its manifest.
};

using ReferenceVisitor = std::function<void(const Reference&)>;

/// Gathers references on one thread, in two allocations, for another thread to visit.
class References {
public:
    void add(const PathMap& paths, std::string_view recorded, Role role, std::uint64_t bytes) {
        const auto [path, place] = paths.locate(recorded, scratch_);
        text_ += path;
        items_.push_back({{{}, place == Place::inside, KeySet::key_of(path), role, bytes}, path.size()});
    }

    void visit_all(std::size_t snapshot, const ReferenceVisitor& visit) const {
        std::string_view rest = text_;
        for (auto [reference, length] : items_) {
            reference.path = rest.substr(0, length);
            reference.snapshot = snapshot;
            rest.remove_prefix(length);
            visit(reference);
        }
    }

private:
    std::string text_;
    std::string scratch_;
    std::vector<std::pair<Reference, std::size_t>> items_;
};

/// Visits what snapshots reach. It remembers where it has been, so that over all its calls each
/// manifest is read once, however many snapshots share it.
class SnapshotWalk {
public:
    enum class Missing { is_an_error, is_skipped };

    explicit SnapshotWalk(const ReadOptions& options) : options_(options) {}

    /// Reads in parallel, and calls `visit` one at a time. Among lists, and among manifests with
    /// their files, earlier snapshots come first. A file in several manifests is visited for each.
    void run(const AnyFs& fs, const Table& table, std::span<const Snapshot* const> snapshots, Missing missing,
             const ReferenceVisitor& visit) {
        ManifestSource source(fs, table, options_.check_totals);
        const PathMap paths(table.root(), table.metadata());
        const Pace pace = pace_of(fs.traits(), table.root(), options_.threads);
        const auto fresh = read_lists(source, paths, pace, snapshots, missing, visit);
        const auto read = [&](std::size_t i) {
            const Manifest& manifest = fresh[i].first;
            const Role role = manifest.holds_deletes ? Role::deletes : Role::data;
            References found;
            // Every reader passes over a manifest that only records removals, so it reaches nothing.
            if (holds_only_removals(manifest)) {
                found.add(paths, manifest.path, Role::manifest, static_cast<std::uint64_t>(manifest.bytes));
                return found;
            }
            attempt(missing, [&] {
                const ManifestSize size = source.read_entries(manifest, nullptr, {}, [&](const EntryReader& reader) {
                    found.add(paths, reader.entry().path, role, static_cast<std::uint64_t>(reader.entry().bytes));
                });
                source.require_live_entries(manifest, size);
                found.add(paths, manifest.path, Role::manifest, size.bytes);
            });
            return found;
        };
        parallel_in_order(fresh.size(), pace, read,
                          [&](std::size_t i, const References& found) { found.visit_all(fresh[i].second, visit); });
    }

private:
    struct List {
        References itself{};
        std::vector<Manifest> manifests{};
    };

    template <class Read>
    static void attempt(Missing missing, Read read) {
        try {
            read();
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found || missing == Missing::is_an_error) {
                throw;
            }
        }
    }

    /// The manifests not seen before, each with the first snapshot that has it.
    template <class Source>
    std::vector<std::pair<Manifest, std::size_t>> read_lists(Source& source, const PathMap& paths, const Pace& pace,
                                                             std::span<const Snapshot* const> snapshots,
                                                             Missing missing, const ReferenceVisitor& visit) {
        std::vector<std::pair<Manifest, std::size_t>> fresh;
        std::shared_mutex seen_mutex;
        // Each list mostly repeats the one before it, so what is known already is not even copied.
        const auto is_seen = [&](const Manifest& manifest) {
            const std::shared_lock lock(seen_mutex);
            return seen_.contains(manifest.path);
        };
        const auto read = [&](std::size_t i) {
            List list;
            const Snapshot& snapshot = *snapshots[i];
            attempt(missing, [&] {
                const auto bytes = source.read_list(snapshot, false, [&](const Manifest& manifest) {
                    if (!is_seen(manifest)) {
                        list.manifests.push_back(manifest);
                    }
                });
                if (!snapshot.manifest_list.empty()) {
                    list.itself.add(paths, snapshot.manifest_list, Role::manifest_list, bytes);
                }
            });
            return list;
        };
        parallel_in_order(snapshots.size(), pace, read, [&](std::size_t i, List list) {
            list.itself.visit_all(i, visit);
            const std::scoped_lock lock(seen_mutex);
            for (Manifest& manifest : list.manifests) {
                if (seen_.insert(manifest.path).second) {
                    fresh.emplace_back(std::move(manifest), i);
                }
            }
        });
        return fresh;
    }

    ReadOptions options_;
    /// Whole paths, because mistaking one manifest for another would hide live files.
    std::unordered_set<std::string> seen_;
};

}  // namespace dredge::iceberg::detail
