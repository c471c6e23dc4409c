#pragma once

#include <dredge/core/time.hpp>
#include <dredge/tier/detail/record/parts.hpp>
#include <dredge/tier/recovery_types.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Finds volumes and their records on a tier, with no index to ask.
namespace dredge::tier::detail {

/// What some sites, in any order, hold of one volume. They must outlive it. One that fails counts as missing.
template <class Sites>
class Survey {
public:
    Survey(const Sites& sites, std::string id) : sites_(&sites), id_(std::move(id)), views_(sites.size()) {
        for (std::size_t i = 0; i < views_.size(); ++i) {
            try {
                views_[i] = look_at(sites[i]);
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::io) {
                    throw;
                }
                failure_ = error;
            }
        }
    }

    [[nodiscard]] bool is_present(std::size_t site) const { return views_[site].is_present; }
    [[nodiscard]] const std::optional<Mark>& mark(std::size_t site) const { return views_[site].mark; }
    [[nodiscard]] const std::set<std::string>& gone_objects() const { return gone_objects_; }

    /// One of generation 0 if every mark is lost.
    [[nodiscard]] Mark newest_mark() const { return views_[newest_first().front()].mark.value_or(Mark{}); }

    /// For when too little was found: a site that could not be read is the likelier cause.
    void rethrow_failure() const {
        if (failure_) {
            throw Error(*failure_);
        }
    }

    /// Those worth playing, the latest first: any that began after the newest mark was written, and the one it names.
    [[nodiscard]] std::vector<std::int64_t> chains() const {
        const Mark newest = newest_mark();
        std::set<std::int64_t, std::greater<>> chains;
        if (newest.end.chain != 0) {
            chains.insert(newest.end.chain);
        }
        for (const PartId& part : parts_) {
            if (newest.end.chain == 0 || part.chain > newest.generation) {
                chains.insert(part.chain);
            }
        }
        return {chains.begin(), chains.end()};
    }

    /// Whether the volume may have recorded more than this.
    [[nodiscard]] bool goes_beyond(const RecordEnd& end) const {
        const RecordEnd named = newest_mark().end;
        return named.chain == end.chain ? end.parts < named.parts
                                        : parts_.lower_bound(PartId::after(end)) != parts_.end();
    }

    /// From any site that has it whole. Throws `corrupt` or `not_found` only if no site may have.
    [[nodiscard]] Part read_part_after(const RecordEnd& end) const {
        std::optional<Error> worst;
        for (const std::size_t site : newest_first()) {
            try {
                if (is_present(site)) {
                    return Part::read((*sites_)[site], id_, end);
                }
            } catch (const Error& error) {
                if (!worst || worst->kind() == ErrorKind::not_found || !shows_damage(error)) {
                    worst = error;
                }
            }
        }
        throw Error(worst.value_or(Error(ErrorKind::not_found, sites_->front().path, "the volume's folder is empty")));
    }

    [[nodiscard]] FoundVolume describe() const {
        FoundVolume volume{.id = id_};
        if (const RecordEnd named = newest_mark().end; named.chain != 0) {
            volume.as_of = named.as_of;
        }
        for (const std::int64_t chain : chains()) {
            try {
                read_opening(read_part_after({.chain = chain}), volume);
                break;
            } catch (const Error& error) {
                if (!shows_damage(error)) {
                    throw;
                }
            }
        }
        return volume;
    }

private:
    struct View {
        bool is_present = false;
        std::optional<Mark> mark;
    };

    View look_at(const auto& site) {
        View view{dredge::detail::has_child(site.fs, join_path(site.path, id_)), std::nullopt};
        const std::string path = path_at(site, id_, dredge::detail::tier_mark);
        if (site.fs.stat(path)) {
            view.mark = Mark::parse(site.fs.read(path, {.offset = 0, .length = max_mark_bytes}), path);
        }
        for (const FileInfo& file : list_record(site, id_)) {
            if (const std::optional<PartId> part = PartId::parse(file.name)) {
                parts_.insert(*part);
            } else {
                gone_objects_.insert(file.name.substr(gone_prefix.size()));
            }
        }
        return view;
    }

    /// A site that was restored from a backup may have a part that was written over at the others.
    [[nodiscard]] std::vector<std::size_t> newest_first() const {
        std::vector<std::size_t> order(views_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater{},
                                 [&](std::size_t site) { return views_[site].mark.value_or(Mark{}).generation; });
        return order;
    }

    static void read_opening(const Part& part, FoundVolume& volume) {
        RowReader row(part);
        row.require(row.next() && row.kind() == "volume");
        volume.folder = row.text();
        volume.object_bytes = row.size(0);
        volume.scheme = {row.size(1), row.size(2)};
        std::vector<std::string> locations;
        while (row.next() && row.kind() == "site") {
            locations.emplace_back(row.text());
        }
        row.require(is_object_size(volume.object_bytes) && volume.scheme.data != 0 &&
                    locations.size() == volume.scheme.data + volume.scheme.parity);
        volume.locations = std::move(locations);
    }

    const Sites* sites_;
    std::string id_;
    std::vector<View> views_;
    std::set<PartId> parts_;
    std::set<std::string> gone_objects_;
    std::optional<Error> failure_;
};

inline bool is_volume_id(std::string_view name) {
    return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Throws if no site that can be read has a volume, and another cannot be read.
template <class Sites>
std::vector<FoundVolume> list_volumes(const Sites& sites) {
    std::set<std::string> ids;
    std::optional<Error> failure;
    for (const auto& site : sites) {
        try {
            for (FileInfo& child : list_folder(site.fs, site.path)) {
                if (child.kind != FileKind::file && is_volume_id(child.name)) {
                    ids.insert(std::move(child.name));
                }
            }
        } catch (const Error& error) {
            failure = error;
        }
    }
    if (ids.empty() && failure) {
        throw Error(*failure);
    }
    std::vector<FoundVolume> volumes;
    for (const std::string& id : ids) {
        const Survey survey(sites, id);
        if (survey.newest_mark().generation != 0 || !survey.chains().empty()) {
            volumes.push_back(survey.describe());
        } else {
            survey.rethrow_failure();
        }
    }
    return volumes;
}

/// The one with the id `wanted`, or the only one if that is empty. `place` is for the error.
inline FoundVolume choose_volume(const std::vector<FoundVolume>& volumes, std::string_view wanted,
                                 std::string_view place) {
    if (volumes.empty()) {
        throw Error(ErrorKind::not_found, place,
                    "this location holds no volume; give the one that the volume was made with");
    }
    const std::string id = dredge::detail::lower_case(dredge::detail::trim(wanted));
    std::string list;
    for (const FoundVolume& volume : volumes) {
        if (volume.id == id || (wanted.empty() && volumes.size() == 1)) {
            return volume;
        }
        list += (list.empty() ? "" : "; ") + volume.id + (volume.folder.empty() ? "" : ", from " + volume.folder);
        list += volume.as_of ? ", as of " + format_time(*volume.as_of) : "";
    }
    if (wanted.empty()) {
        throw Error(ErrorKind::invalid_argument, place,
                    "this tier holds several volumes, so name one by its id: " + list);
    }
    throw Error(ErrorKind::not_found, place, "this tier has no volume " + in_quotes(wanted) + ", only " + list);
}

}  // namespace dredge::tier::detail
