#pragma once

#include <dredge/tier/detail/generation.hpp>
#include <dredge/tier/detail/record/changes.hpp>
#include <dredge/tier/detail/record/rebuild.hpp>
#include <dredge/tier/detail/record/survey.hpp>

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

namespace dredge::tier::detail {

/// Throws what keeps a volume's record from being read at all.
template <class Sites>
void require_record(const Survey<Sites>& survey, const FoundVolume& volume, std::string_view place) {
    if (!volume.locations.empty()) {
        return;
    }
    survey.rethrow_failure();
    for (const std::int64_t chain : survey.chains()) {
        const Part first = survey.read_part_after({.chain = chain});
        RowReader(first).require(false);
    }
    throw Error(ErrorKind::not_found, join_path(place, volume.id),
                "this volume has no record on the tier; one of format 1 gets it at its next offload or compaction");
}

/// One recovery from `tier`, which must outlive it. Only `take_over` writes there.
template <Tier T>
class Recovery {
public:
    Recovery(const T& tier, const RecoveryOptions& options)
        : tier_(&tier),
          sites_(tier.sites()),
          stop_(options.stop),
          report_{.read_only = options.read_only, .volumes = list_volumes(sites_)},
          volume_(choose_volume(report_.volumes, options.volume, sites_.front().path)),
          survey_(sites_, volume_.id) {
        report_.volume = volume_.id;
        require_record(survey_, volume_, sites_.front().path);
        if (volume_.scheme != tier.scheme()) {
            throw Error(ErrorKind::invalid_argument, sites_.front().path,
                        "the volume was made with another kind of tier");
        }
        check_sites();
    }

    Recovery(const Recovery&) = delete;
    Recovery& operator=(const Recovery&) = delete;
    ~Recovery() = default;

    [[nodiscard]] const RecoveryReport& report() const { return report_; }

    /// Fills an empty index.
    void rebuild(Sql& sql) {
        const Replayed replayed = replay_best_chain(sql);
        report_.as_of = replayed.end.as_of;
        if (survey_.goes_beyond(replayed.end) && replayed.obstacle) {
            report_.damage = replayed.obstacle->what();
        }
        find_objects(sql);
        const std::int64_t generation = std::max(replayed.generation, survey_.newest_mark().generation);
        create_tables(sql, *tier_, {volume_.id, volume_.object_bytes, volume_.scheme},
                      report_.read_only ? 0 : generation + generations_skipped);
        rebuild_index(sql, *tier_, report_);
        drop_replay_tables(sql);
        add_record_tables(sql);
        write_settings(sql, replayed.settings);
        replayed.end.write(sql);
        sql.run("INSERT INTO takeover SELECT generation, ?, ? FROM volume", replayed.end.chain, replayed.end.parts);
        sql.run("UPDATE switches SET read_only = ?", report_.read_only);
        sql.run("UPDATE volume SET deletions = 1");
        sql.run("INSERT INTO changes (kind, key) VALUES (char(?), 0)", static_cast<int>(Change::everything));
        generation_ = Generation::read(sql);
        if (!report_.ok()) {
            require_unchanged();
        }
    }

    /// Writes the marks of the rebuilt index. A site that does not take its mark counts as missing.
    void take_over() {
        if (!report_.damage.empty()) {
            throw Error(ErrorKind::refused, "",
                        "the record is damaged (" + report_.damage +
                            "), and a compaction would delete the objects that its later parts name; recover "
                            "read-only, and copy the files out");
        }
        require_unchanged();
        for (std::size_t i = 0; i < sites_.size(); ++i) {
            try {
                if (survey_.is_present(i)) {
                    complete_record_at(i);
                    write_file(sites_[i].fs, path_at(sites_[i], volume_.id, dredge::detail::tier_mark),
                               generation_.mark_for(i).text());
                }
            } catch (const Error& error) {
                report_.missing_locations.emplace_back(sites_[i].path);
                if (error.kind() != ErrorKind::io || report_.missing_locations.size() > volume_.scheme.parity) {
                    throw;
                }
            }
        }
    }

private:
    using Sites = std::remove_cvref_t<decltype(std::declval<const T&>().sites())>;

    /// The old volume must find the new marks ahead of it, even if the sites at hand had missed its last changes.
    static constexpr std::int64_t generations_skipped = 1'000'000'000;

    void check_sites() {
        for (std::size_t i = 0; i < sites_.size(); ++i) {
            if (!survey_.is_present(i)) {
                report_.missing_locations.emplace_back(sites_[i].path);
            } else if (survey_.mark(i).value_or(Mark{}).site.value_or(i) != i) {
                throw Error(ErrorKind::invalid_argument, sites_[i].path, "this location has another place in the tier");
            }
        }
        if (const std::size_t missing = report_.missing_locations.size(); missing > volume_.scheme.parity) {
            survey_.rethrow_failure();
            throw Error(ErrorKind::not_found, report_.missing_locations.front(),
                        "this and other locations are missing: " + std::to_string(sites_.size() - missing) +
                            " are there, and the data needs " + std::to_string(volume_.scheme.data));
        }
    }

    Replayed replay_best_chain(Sql& sql) const {
        sql.script(replay_schema);
        Replayed replayed;
        for (const std::int64_t chain : survey_.chains()) {
            replayed = replay(sql, survey_, chain, stop_);
            if (replayed.end.parts != 0) {
                return replayed;
            }
        }
        require_unchanged();
        throw Error(replayed.obstacle.value_or(Error(ErrorKind::corrupt, sites_.front().path, "the record is empty")));
    }

    /// A part that no mark has named may have reached only some of the sites.
    void complete_record_at(std::size_t site) const {
        const PartId named = PartId::after(survey_.newest_mark().end);
        if (named >= PartId::after(generation_.end)) {
            return;
        }
        for (RecordEnd end{.chain = generation_.end.chain}; end.parts < generation_.end.parts;) {
            const PartId id = PartId::after(end);
            const Part part = survey_.read_part_after(end);
            if (id >= named) {
                write_and_verify(sites_[site].fs, path_at(sites_[site], volume_.id, id.name()), part.text);
            }
            end.add_part(part.text);
        }
    }

    void find_objects(Sql& sql) {
        for (std::size_t i = 0; i < sites_.size(); ++i) {
            check_stop(stop_);
            if (survey_.is_present(i)) {
                report_.unrecorded_objects =
                    std::max(report_.unrecorded_objects, count_copies(sql, *tier_, sites_[i], volume_.id));
            }
        }
        if (report_.unrecorded_objects != 0 && report_.damage.empty() && survey_.newest_mark().generation == 0) {
            report_.damage = join_path(sites_.front().path, volume_.id) +
                             ": no mark says where the record ends, and there are objects that it does not name";
        }
        for (const std::string& name : survey_.gone_objects()) {
            sql.run("DELETE FROM found_objects WHERE name = ? AND copies < ?", name, volume_.scheme.data);
        }
    }

    /// A volume that is still at work may have deleted what was looked for, and must not be pushed aside.
    void require_unchanged() const {
        if (Survey(sites_, volume_.id).newest_mark().nonce != survey_.newest_mark().nonce) {
            throw Error(
                ErrorKind::conflict, sites_.front().path,
                "the volume changed its tier during the recovery, so it is still in use; try again when it rests");
        }
    }

    const T* tier_;
    Sites sites_;
    std::stop_token stop_;
    RecoveryReport report_;
    FoundVolume volume_;
    Survey<Sites> survey_;
    Generation generation_;
};

}  // namespace dredge::tier::detail
