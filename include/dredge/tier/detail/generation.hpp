#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/tier/detail/locks.hpp>
#include <dredge/tier/detail/mark.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The index and each site of the tier hold the volume's generation: a count and a random nonce. It
// advances with every commit that adds or queues objects or extends the record, so a copy of the volume
// that missed one disagrees with the tier, and may not change it.
//
// The index goes first, then the marks, and only then is anything deleted. A crash in between leaves
// marks one generation behind, which is why the previous nonce is accepted too.
namespace dredge::tier::detail {

enum class MarkState {
    current,
    behind,   ///< By the one generation that a crash can cost.
    damaged,  ///< Missing, garbled, another site's, or older still.
    foreign,  ///< Written by another copy of the volume.
    unread,   ///< The read failed, so it may be any of these.
};

/// The first generation of a recovered volume, and the end of the record that it came from.
struct Takeover {
    static Takeover read(Sql& sql) {
        if (!has_record_tables(sql)) {
            return {};
        }
        auto row = sql.query("SELECT generation, chain, parts FROM takeover");
        return row.next() ? Takeover{row.integer(0), {row.integer(1), row.integer(2)}} : Takeover{};
    }

    /// Whether this is a mark of the old volume that knows more than the recovery found, as at a site that was away.
    [[nodiscard]] bool has_missed(const Mark& mark) const {
        return mark.generation < generation && std::pair(mark.end.chain, mark.end.parts) > end;
    }

    std::int64_t generation = 0;
    std::pair<std::int64_t, std::int64_t> end{};
};

struct Generation {
    static Generation read(Sql& sql) {
        const Sql::Rows row = only_row(sql, "volume", "generation, nonce, previous_nonce");
        return {row.integer(0), row.text(1), row.text(2), RecordEnd::read(sql), Takeover::read(sql)};
    }

    [[nodiscard]] Mark mark_for(std::size_t site) const { return {count, nonce, site, end}; }

    [[nodiscard]] MarkState judge(const std::optional<Mark>& mark, std::size_t site) const {
        if (mark && takeover.has_missed(*mark)) {
            return MarkState::foreign;
        }
        if (!mark || mark->generation < count - 1) {
            return MarkState::damaged;
        }
        const bool is_previous = mark->generation == count - 1 && mark->nonce == previous_nonce;
        const bool is_latest = mark->generation == count && mark->nonce == nonce;
        // A copy that was taken while the record grew has the right nonce, and would write over the new parts.
        if (!is_previous && (!is_latest || (mark->site && !mark->ends_at(end)))) {
            return MarkState::foreign;
        }
        if (mark->site.value_or(site) != site) {
            return MarkState::damaged;
        }
        return is_latest && mark->ends_at(end) ? MarkState::current : MarkState::behind;
    }

    std::int64_t count = 0;
    std::string nonce;
    std::string previous_nonce;
    RecordEnd end;
    Takeover takeover;
};

/// The marks of one volume, read and held under the generation lock.
template <Tier T, Index I>
class Marks {
public:
    Marks(const T& tier, const I& index, std::string id)
        : tier_(&tier),
          index_(&index),
          id_(std::move(id)),
          lock_(wait_for_lock(index, generation_lock)),
          marks_(tier.sites().size()) {
        index.read([&](Sql& sql) { generation_ = Generation::read(sql); });
        look_at_sites();
    }

    [[nodiscard]] const Generation& generation() const { return generation_; }

    [[nodiscard]] bool has_any(MarkState state) const { return std::ranges::count(marks_, state, &Found::state) != 0; }

    /// A mark that could not be read may be another copy's, so that throws too.
    void require_ours() const {
        for (const Found& mark : marks_) {
            if (mark.state == MarkState::foreign) {
                throw Error(ErrorKind::refused, mark.damage.path,
                            "the tier's generation mark disagrees with this volume, which is a copy or a restored "
                            "backup, or was recovered elsewhere; it may read the tier but not change it");
            }
        }
        for (const Failure& failure : unread()) {
            throw Error(ErrorKind::io, failure.path, failure.error);
        }
    }

    /// A site without its mark may be a disk that is not mounted, so nothing may be written there.
    void require_writable() const {
        require_ours();
        for (const Damage& found : damage()) {
            throw Error(ErrorKind::refused, found.path,
                        found.problem + "; bring the location back, or verify with repair");
        }
    }

    [[nodiscard]] std::vector<Damage> damage() const {
        std::vector<Damage> found;
        for (const Found& mark : marks_) {
            if (mark.state == MarkState::damaged) {
                found.push_back(mark.damage);
            } else if (mark.state == MarkState::foreign) {
                found.push_back({mark.damage.path, "another copy of this volume has changed the tier"});
            }
        }
        return found;
    }

    [[nodiscard]] std::vector<Failure> unread() const {
        std::vector<Failure> found;
        for (const Found& mark : marks_) {
            if (mark.state == MarkState::unread) {
                found.push_back({mark.damage.path, mark.damage.problem});
            }
        }
        return found;
    }

    /// Writes every mark that is not current.
    void publish() {
        require_ours();
        if (!has_any(MarkState::behind) && !has_any(MarkState::damaged)) {
            return;
        }
        for_each_site(marks_, [&](std::size_t site) {
            if (marks_[site].state != MarkState::current) {
                write_file(tier_->sites()[site].fs, marks_[site].damage.path, generation_.mark_for(site).text());
                marks_[site].state = MarkState::current;
            }
        });
    }

    /// Commits `change` as the next generation. Then `extend_record()` writes what the new marks name, and gives its
    /// end.
    template <class ExtendRecord>
    void advance(const Transaction& change, ExtendRecord extend_record) {
        require_writable();
        publish();
        generation_.previous_nonce = std::exchange(generation_.nonce, dredge::detail::random_hex(16));
        ++generation_.count;
        index_->write([&](Sql& sql) {
            add_record_tables(sql);
            change(sql);
            sql.run("UPDATE volume SET generation = ?, nonce = ?, previous_nonce = ?", generation_.count,
                    generation_.nonce, generation_.previous_nonce);
        });
        generation_.end = extend_record();
        // That can take long, and a recovery may have taken the tier meanwhile.
        look_at_sites();
        require_writable();
        publish();
    }

private:
    struct Found {
        MarkState state = MarkState::unread;
        Damage damage{};  ///< What to report if the state is `damaged` or `unread`.
    };

    void look_at_sites() {
        const auto& sites = tier_->sites();
        for_each_site(sites, [&](std::size_t i) { marks_[i] = look_at(sites[i], i); });
    }

    [[nodiscard]] Found look_at(const auto& site, std::size_t position) const {
        const std::string path = path_at(site, id_, dredge::detail::tier_mark);
        std::string text;
        try {
            text = site.fs.read(path, {.offset = 0, .length = max_mark_bytes});
        } catch (const Error& error) {
            const MarkState state = shows_damage(error) ? MarkState::damaged : MarkState::unread;
            return {state, {path, "the generation mark: " + error.message()}};
        }
        return {generation_.judge(Mark::parse(text, path), position),
                {path, "the generation mark is damaged or out of date"}};
    }

    const T* tier_;
    const I* index_;
    std::string id_;
    Lock lock_;
    Generation generation_;
    std::vector<Found> marks_;
};

template <class Sites>
void require_distinct(const Sites& sites) {
    if (sites.empty()) {
        reject("a tier needs a location");
    }
    std::set<std::string> paths;
    for (const auto& site : sites) {
        if (!paths.insert(dredge::detail::normal_path(site.path)).second) {
            throw Error(ErrorKind::invalid_argument, site.path, "this location is given twice");
        }
    }
}

/// Whether the site holds nothing yet, apart from the folder of the volume `id`.
/// Throws `refused` if it is the root of something other than a tier.
template <FileSystem Fs>
bool is_unused_site(const Fs& fs, const std::string& path, std::string_view id) {
    std::vector<FileInfo> children = list_folder(fs, path);
    for (const RootKind kind : dredge::detail::root_kinds(fs, path, children)) {
        if (kind != RootKind::tier) {
            throw Error(ErrorKind::refused, path,
                        "this is already a root of the kind " + in_quotes(to_string(kind)) +
                            "; give the tier a folder of its own");
        }
    }
    return std::ranges::all_of(children,
                               [&](const FileInfo& child) { return child.name == id || child.name == "lost+found"; });
}

/// Marks the sites that hold nothing else. In a shared one, only the volume's own folder has a mark,
/// because a mark tells every cleaner to stay out of all that is below it.
template <Tier T>
void mark_unused_sites(const T& tier, std::string_view id) {
    for (const auto& site : tier.sites()) {
        if (is_unused_site(site.fs, site.path, id)) {
            write_file(site.fs, join_path(site.path, dredge::detail::tier_mark), format_line());
        }
    }
}

}  // namespace dredge::tier::detail
