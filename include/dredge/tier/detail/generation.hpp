#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/tier/detail/locks.hpp>
#include <dredge/tier/detail/schema.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The index and each site of the tier hold the volume's generation: a count and a random nonce. It
// advances with every commit that adds or queues objects, so a copy of the volume that missed one
// disagrees with the tier, and may not change it.
//
// The index goes first, then the marks, and only then is anything deleted. A crash in between leaves
// marks one generation behind, which is why the previous nonce is accepted too.
namespace dredge::tier::detail {

inline constexpr std::string_view format_heading = "format ";

inline std::string format_line() { return std::string(format_heading) + std::to_string(format_version) + "\n"; }

/// The number after `heading` at the start of `text`, or 0. Takes the whole line.
inline std::int64_t take_numbered_line(std::string_view& text, std::string_view heading) {
    std::string_view line = dredge::detail::take_while(text, [](char letter) { return letter != '\n'; });
    dredge::detail::take_prefix(text, "\n");
    const bool has_heading = dredge::detail::take_prefix(line, heading);
    return has_heading ? dredge::detail::parse_integer<std::int64_t>(dredge::detail::trim(line)).value_or(0) : 0;
}

inline std::string with_checksum(std::string_view text) {
    return std::string(text) + "checksum " + std::to_string(checksum(text)) + "\n";
}

inline bool has_checksum(std::string_view text) {
    return text == with_checksum(text.substr(0, text.rfind("checksum ")));
}

inline std::string mark_text(std::int64_t generation, const std::string& nonce) {
    return with_checksum(format_line() + "generation " + std::to_string(generation) + "\nnonce " + nonce + "\n");
}

enum class MarkState {
    current,
    behind,   ///< By the one generation that a crash can cost.
    damaged,  ///< Missing, garbled, or older still.
    foreign,  ///< Written by another copy of the volume.
    unread,   ///< The read failed, so it may be any of these.
};

struct Generation {
    static Generation read(Sql& sql) {
        const Sql::Rows row = volume_row(sql, "generation, nonce, previous_nonce");
        return {row.integer(0), row.text(1), row.text(2)};
    }

    [[nodiscard]] MarkState judge(std::string_view text, std::string_view path) const {
        if (text == mark_text(count, nonce)) {
            return MarkState::current;
        }
        if (text == mark_text(count - 1, previous_nonce)) {
            return MarkState::behind;
        }
        if (!has_checksum(text)) {
            return MarkState::damaged;
        }
        require_known_format(take_numbered_line(text, format_heading), path);
        return take_numbered_line(text, "generation ") < count - 1 ? MarkState::damaged : MarkState::foreign;
    }

    std::int64_t count = 0;
    std::string nonce;
    std::string previous_nonce;
};

/// The marks of one volume, read and held under the generation lock.
template <Tier T, Index I>
class Marks {
public:
    Marks(const T& tier, const I& index, const std::string& id)
        : tier_(&tier),
          index_(&index),
          name_(join_path(id, dredge::detail::tier_mark)),
          lock_(wait_for_lock(index, generation_lock)) {
        index.read([&](Sql& sql) { generation_ = Generation::read(sql); });
        for (const auto& site : tier.sites()) {
            const std::string path = join_path(site.path, name_);
            std::string text;
            try {
                text = site.fs.read(path, {.offset = 0, .length = 4096});
            } catch (const Error& error) {
                const MarkState state = shows_damage(error) ? MarkState::damaged : MarkState::unread;
                marks_.push_back({state, {path, "the generation mark: " + error.message()}});
                continue;
            }
            marks_.push_back({generation_.judge(text, path), {path, "the generation mark is damaged or out of date"}});
        }
    }

    /// A mark that could not be read may be another copy's, so that throws too.
    void require_ours() const {
        for (const Mark& mark : marks_) {
            if (mark.state == MarkState::foreign) {
                throw Error(ErrorKind::refused, mark.damage.path,
                            "the tier's generation mark disagrees with this volume, which must be a copy or a restored "
                            "backup; it may read the tier but not change it");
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
        for (const Mark& mark : marks_) {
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
        for (const Mark& mark : marks_) {
            if (mark.state == MarkState::unread) {
                found.push_back({mark.damage.path, mark.damage.problem});
            }
        }
        return found;
    }

    /// Writes every mark that is not current.
    void publish() {
        require_ours();
        for (std::size_t i = 0; i < marks_.size(); ++i) {
            if (marks_[i].state != MarkState::current) {
                write_file(tier_->sites()[i].fs, marks_[i].damage.path,
                           mark_text(generation_.count, generation_.nonce));
                marks_[i].state = MarkState::current;
            }
        }
    }

    /// Commits `change` as the next generation.
    void advance(const Transaction& change) {
        require_writable();
        publish();
        generation_ = {generation_.count + 1, dredge::detail::random_hex(16), generation_.nonce};
        index_->write([&](Sql& sql) {
            change(sql);
            sql.run("UPDATE volume SET generation = ?, nonce = ?, previous_nonce = ?", generation_.count,
                    generation_.nonce, generation_.previous_nonce);
        });
        for (Mark& mark : marks_) {
            mark.state = MarkState::behind;
        }
        publish();
    }

private:
    struct Mark {
        MarkState state;
        Damage damage;  ///< What to report if the state is `damaged` or `unread`.
    };

    const T* tier_;
    const I* index_;
    std::string name_;
    Lock lock_;
    Generation generation_;
    std::vector<Mark> marks_;
};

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
