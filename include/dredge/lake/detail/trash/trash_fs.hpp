#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/forwarding.hpp>
#include <dredge/lake/detail/trash/layout.hpp>

#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

inline Json start_journal(Time now) {
    Json journal = journal_format.start();
    journal.update({{"time_ms", now.time_since_epoch().count()}, {"files", Json::array()}});
    return journal;
}

/// Its name cannot collide, so it needs nothing of the store but a write.
inline void write_journal(const AnyFs& fs, std::string_view table, std::string_view run, const Json& journal) {
    write_file(fs, join_path(table, run_folder(run) + "/journal-" + random_hex(16) + ".json"), stored_text(journal));
}

/// A file system whose deletes are moves into the trash of their root.
class TrashFs : public Forwarding<TrashFs, AnyFs> {
public:
    TrashFs(AnyFs inner, std::string_view table, std::string_view run, Time now)
        : Forwarding(std::move(inner)), table_(table), run_(run), now_(now) {}

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        const std::string run = run_at(root);
        if (run != run_) {
            record_place(root, run);
        }
        std::vector<Removal> results(paths.size());
        parallel_waits(paths.size(), paths.size() <= disk_batch && scheme_of(root).empty() ? 1 : 0, [&](std::size_t i) {
            try {
                move(root, paths[i], trashed_path(run, paths[i]));
            } catch (const Error& error) {
                if (error.kind() == ErrorKind::cancelled && paths.size() == 1) {
                    throw;
                }
                const bool is_gone = error.kind() == ErrorKind::not_found;
                results[i] = {is_gone ? Removal::Outcome::missing : Removal::Outcome::failed, error.message()};
            }
        });
        return results;
    }

    /// Each move waits for a sync or a reply, so many run at once, and a stop can come between any two.
    [[nodiscard]] StoreTraits traits() const {
        StoreTraits traits = inner().traits();
        const bool is_disk = traits.requests_in_flight == 0 && scheme_of(table_).empty();
        traits.delete_batch = is_disk ? disk_batch : 1;
        traits.requests_in_flight = is_disk ? 16 : traits.requests_in_flight;
        return traits;
    }

    /// That the trash frees nothing is said where it is asked for.
    [[nodiscard]] static std::string why_not_freed(std::string_view /*root*/) { return {}; }

    [[nodiscard]] bool bring_back(std::string_view root, std::string_view path) const {
        try {
            move(root, trashed_path(run_at(root), path), path);
            return true;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::already_exists) {
                throw;
            }
            return false;
        }
    }

private:
    /// On a disk, that many moves are over before threads have started.
    static constexpr std::size_t disk_batch = 32;

    struct RecordedPlaces {
        std::mutex mutex;
        std::set<std::string, std::less<>> folders;
    };

    /// Tables can share a folder outside their own, so there each has a part of the run to itself.
    [[nodiscard]] std::string run_at(std::string_view root) const {
        const std::string table = normal_location(table_);
        return normal_location(root) == table ? run_ : run_ + "-" + std::to_string(std::hash<std::string>{}(table));
    }

    /// Before any file moves there, so that the table's own trash leads to all of the run.
    void record_place(std::string_view folder, const std::string& run) const {
        const std::scoped_lock lock(places_->mutex);
        if (!places_->folders.contains(folder)) {
            Json journal = start_journal(now_);
            journal["place"] = {{"folder", folder}, {"run", run}};
            write_journal(inner(), table_, run_, journal);
            places_->folders.emplace(folder);
        }
    }

    std::string table_;
    std::string run_;
    Time now_;
    std::shared_ptr<RecordedPlaces> places_ = std::make_shared<RecordedPlaces>();
};

/// The file system through which a run deleted, and so can bring files back. `trash_run` is empty if it had no trash.
inline AnyFs storage_of_run(const AnyFs& fs, std::string_view table, std::string_view trash_run, Time now) {
    return trash_run.empty() ? fs : AnyFs(TrashFs(fs, table, trash_run, now));
}

}  // namespace dredge::lake::detail
