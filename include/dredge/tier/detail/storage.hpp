#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/tier/detail/generation.hpp>
#include <dredge/tier/detail/locks.hpp>
#include <dredge/tier/detail/pack_checks.hpp>
#include <dredge/tier/detail/record/recorder.hpp>
#include <dredge/tier/detail/room.hpp>

#include <algorithm>
#include <exception>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

inline constexpr std::string_view segments_folder = "segments";

/// Deleting packs reads every extent first, so a step that repeats, or a small one, lets them gather.
enum class Drain { now, when_worthwhile };

/// The policies of one volume, and the reading, writing and deleting of its packs.
template <FileSystem Fs, Tier T, Index I, Clock C>
struct Storage {
    Fs fs;
    std::string folder;
    T tier;
    I index;
    C clock;
    Identity identity{};

    /// The result of `action(sql)` in a read transaction.
    template <class Action>
    [[nodiscard]] auto query(Action action) const {
        std::invoke_result_t<Action, Sql&> result{};
        index.read([&](Sql& sql) { result = action(sql); });
        return result;
    }

    [[nodiscard]] Marks<T, I> marks() const { return {tier, index, identity.id}; }

    /// Relative to the volume's folder, or to each site.
    [[nodiscard]] std::string relative_path(Place place, std::string_view name) const {
        return join_path(place == Place::local ? segments_folder : identity.id, name);
    }

    /// On a tier with several sites, that at the first.
    [[nodiscard]] std::string full_path(Place place, std::string_view name) const {
        return join_path(place == Place::local ? folder : tier.sites().front().path, relative_path(place, name));
    }

    [[nodiscard]] std::uint64_t stored_bytes(std::uint64_t object_bytes) const {
        return tier.file_bytes(object_bytes) * tier.sites().size();
    }

    [[nodiscard]] std::uint64_t best_read_bytes(Place place) const {
        return place == Place::local ? traits_of(fs).best_read_bytes
                                     : traits_of(tier.sites().front().fs).best_read_bytes;
    }

    /// As many threads as wanted, if each can hold `held_bytes` and its requests within the memory limit.
    [[nodiscard]] std::size_t fitting_threads(std::size_t wanted, std::uint64_t held_bytes) const {
        constexpr std::uint64_t buffer_bytes = 160 << 20;
        const auto& sites = tier.sites();
        const bool is_remote = dredge::detail::pace_of(traits_of(sites[0].fs), sites[0].path, 0).work == Work::waiting;
        // A disk is read and written in small pieces. A remote store's client holds whole requests, and copies them.
        const std::uint64_t request_bytes =
            is_remote ? 3 * stored_bytes(identity.object_bytes) : (2 + sites.size()) << 20U;
        return std::clamp<std::size_t>(buffer_bytes / (held_bytes + request_bytes), 1, wanted);
    }

    /// A reader spends about half its time waiting, so it takes two to fill a core.
    [[nodiscard]] std::size_t readers(const JobOptions& options) const {
        const std::size_t wanted = options.threads != 0 ? options.threads : 2 * dredge::detail::thread_count(0);
        return fitting_threads(wanted, 2 * identity.object_bytes);
    }

    [[nodiscard]] Pack write_pack(Place place, std::string name, std::string_view content) const {
        if (place == Place::local) {
            write_file(fs, full_path(place, name), content);
            return {0, std::move(name), content.size(), content.size()};
        }
        tier.put(relative_path(place, name), content);
        return {0, std::move(name), content.size(), stored_bytes(content.size())};
    }

    /// Reads `extents`, which `run_length` found to be one run, without checking them.
    [[nodiscard]] std::string read_run(Place place, std::span<const Extent> extents) const {
        const Copy& first = extents.front().at(place);
        const ByteRange range{first.offset, extents.back().at(place).offset + extents.back().length - first.offset};
        if (!PackNamer::token_of(first.pack_name)) {
            throw Error(ErrorKind::corrupt, folder, "the index refers to a pack that it does not describe");
        }
        if (place == Place::local) {
            return read_exactly(fs, full_path(place, first.pack_name), range);
        }
        return tier.read(relative_path(place, first.pack_name), first.pack_bytes, range);
    }

    [[nodiscard]] std::string read_copy(Place place, const Extent& extent) const {
        std::string bytes = read_run(place, {&extent, 1});
        if (checksum(bytes) != extent.checksum) {
            throw Error(ErrorKind::corrupt, full_path(place, extent.at(place).pack_name),
                        "the data at offset " + std::to_string(extent.at(place).offset) +
                            " does not match its checksum; verify names the files concerned");
        }
        return bytes;
    }

    /// Reads either copy, and follows the extent if a job has moved it. Nothing if it has been deleted.
    [[nodiscard]] std::optional<std::string> read_following(Extent extent) const {
        while (true) {
            std::exception_ptr failure;
            bool is_unread = false;
            for (const Place place : {Place::local, Place::tier}) {
                try {
                    if (extent.at(place).pack != 0) {
                        return read_copy(place, extent);
                    }
                } catch (const Error& error) {
                    // A copy that could not be read may be sound, so the data is not called damaged.
                    failure = is_unread ? failure : std::current_exception();
                    is_unread = !shows_damage(error);
                }
            }
            std::optional<Extent> latest = query([&](Sql& sql) { return find_extent(sql, extent.id); });
            if (!latest) {
                return std::nullopt;
            }
            if (*latest == extent) {
                std::rethrow_exception(failure);
            }
            extent = std::move(*latest);
        }
    }

    /// Calls `visit(i, bytes)` in order with the checked content of each extent, reading neighbours
    /// together. One that was deleted meanwhile may be skipped, and one that was truncated may be short.
    template <class Visit>
    void load(std::span<const Extent> extents, Visit visit) const {
        for (std::size_t next = 0; next < extents.size();) {
            const Place place = extents[next].nearest();
            const auto run = extents.subspan(next, run_length(extents.subspan(next), place, best_read_bytes(place)));
            const std::optional<std::string> content = try_read_run(place, run);
            for (const Extent& extent : run) {
                const std::uint64_t offset = extent.at(place).offset - run.front().at(place).offset;
                const std::string_view bytes = content ? std::string_view(*content).substr(offset, extent.length) : "";
                if (content && checksum(bytes) == extent.checksum) {
                    visit(next, bytes);
                } else if (const std::optional<std::string> followed = read_following(extent)) {
                    visit(next, std::string_view(*followed));
                }
                ++next;
            }
        }
    }

    /// Nothing on any failure, which reading the extents one by one then explains or works around.
    [[nodiscard]] std::optional<std::string> try_read_run(Place place, std::span<const Extent> run) const {
        try {
            return read_run(place, run);
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    /// Deletes the retired packs of one place. One that cannot be deleted stays queued.
    /// The receipt has one entry for each pack, however many sites it is on.
    /// Nothing else deletes a pack. Throws `corrupt` if the index does not agree with itself that they may go.
    [[nodiscard]] Receipt drain(Place place, Drain when, std::size_t threads = 1) const {
        const bool may_wait = when == Drain::when_worthwhile && (place == Place::tier || has_spare_room(*this));
        std::vector<Pack> queue = query([&](Sql& sql) {
            const bool waits = may_wait && !is_queue_worth_checking(sql, place);
            std::vector<Pack> packs = waits ? std::vector<Pack>{} : retired_packs(sql, place);
            if (!packs.empty()) {
                require_unneeded(sql, place, packs);
            }
            return packs;
        });
        Receipt receipt;
        if (place == Place::tier && !queue.empty()) {
            take_out_of_record(queue, threads, receipt);
        }
        delete_in_pages(place, queue, threads, receipt);
        return receipt;
    }

    /// Frees the segments that a committed change emptied. That change stands even if this fails, so
    /// it never throws: the next compaction deletes what is still queued, or reports why it cannot.
    void free_segments() const noexcept {
        try {
            static_cast<void>(drain(Place::local, Drain::when_worthwhile));
        } catch (const std::exception&) {
            return;
        }
    }

private:
    /// Leaves in `queue` the objects that the record no longer needs. On a full tier, it deletes dead ones to make
    /// room.
    void take_out_of_record(std::vector<Pack>& queue, std::size_t threads, Receipt& receipt) const {
        try {
            Recorder(*this).bring_up_to_date();
            return;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::io) {
                throw;
            }
        }
        const std::vector<Pack> dead = Recorder(*this).give_up_dead(queue);
        delete_in_pages(Place::tier, dead, threads, receipt);
        std::erase_if(queue,
                      [&](const Pack& pack) { return std::ranges::binary_search(dead, pack.id, {}, &Pack::id); });
        try {
            Recorder(*this).bring_up_to_date();
        } catch (const Error& error) {
            receipt.failed.push_back({"", error.what()});
            queue.clear();
        }
    }

    void delete_in_pages(Place place, std::span<const Pack> rest, std::size_t threads, Receipt& receipt) const {
        while (!rest.empty()) {
            const auto page = rest.first(std::min<std::size_t>(rest.size(), 1000));
            rest = rest.subspan(page.size());
            delete_and_forget(place, page, threads, receipt);
        }
    }

    void delete_and_forget(Place place, std::span<const Pack> packs, std::size_t threads, Receipt& receipt) const {
        const std::set<std::string> kept = delete_packs(place, packs, threads, receipt.failed);
        std::vector<std::int64_t> gone;
        for (const Pack& pack : packs) {
            std::string path = relative_path(place, pack.name);
            if (!kept.contains("") && !kept.contains(path)) {
                gone.push_back(pack.id);
                receipt.removed.push_back({std::move(path), pack.stored});
            }
        }
        index.write([&](Sql& sql) {
            for (const std::int64_t id : gone) {
                sql.run("DELETE FROM packs WHERE id = ? AND retired", id);
            }
        });
    }

    /// Returns the paths that are still there; an empty one stands for all.
    std::set<std::string> delete_packs(Place place, std::span<const Pack> packs, std::size_t threads,
                                       std::vector<Failure>& failed) const {
        Plan plan;
        plan.needs_guard = place == Place::tier;
        Stage& stage = plan.stages.emplace_back();
        for (const Pack& pack : packs) {
            stage.push_back({relative_path(place, pack.name), pack.stored});
        }
        std::set<std::string> kept;
        const auto delete_at = [&](const auto& site_fs, const std::string& root, const ApplyOptions& options) {
            plan.root = root;
            for (Failure& failure : dredge::apply(site_fs, plan, options).failed) {
                kept.insert(failure.path);
                failed.push_back({std::move(failure.path), "at " + root + ": " + failure.error});
            }
        };
        if (place == Place::local) {
            delete_at(fs, folder, {.threads = threads});
            return kept;
        }
        // No commit can revive a retired pack, but another copy of the volume can take over the tier.
        const Guard guard = [&] {
            marks().require_writable();
            return std::vector<std::string>{};
        };
        for (const auto& site : tier.sites()) {
            delete_at(site.fs, site.path, {.threads = threads, .guard = guard});
        }
        return kept;
    }
};

}  // namespace dredge::tier::detail
