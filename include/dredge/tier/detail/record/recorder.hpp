#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/tier/detail/generation.hpp>
#include <dredge/tier/detail/pack_checks.hpp>
#include <dredge/tier/detail/record/changes.hpp>
#include <dredge/tier/detail/volume_mark.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::tier::detail {

/// Keeps the record from which a lost volume is rebuilt. It holds the generation lock while it lives, and is of no
/// more use once a call has thrown.
///
/// A chain starts with the whole index and goes on with what changed. The order is: the commit, the new parts,
/// their entry in the index, the marks. Only then is an object, or an older chain, deleted.
template <class S>
class Recorder {
public:
    explicit Recorder(const S& storage) : storage_(&storage), marks_(storage.marks()) { marks_.require_writable(); }

    /// Commits `change` as the next generation, and records it with all that has changed since the last.
    void commit(const Transaction& change) { advance(change, false); }

    /// On return the marks name a record of the volume as it was at the call, or later.
    void bring_up_to_date() {
        const auto has_changes = [](Sql& sql) { return sql.number("SELECT 1 FROM changes") != 0; };
        if (end().chain == 0 || storage_->query(has_changes)) {
            commit([](Sql& /*sql*/) {});
        }
        marks_.publish();
        renew_volume_mark(storage_->fs, storage_->folder);
    }

    /// Replaces the record with a new chain.
    void start_afresh() {
        advance([](Sql& /*sql*/) {}, true);
    }

    /// `bring_up_to_date`, and a look at each site: a missing or short part is replaced, and what a crash left is
    /// deleted.
    void tidy() {
        bring_up_to_date();
        if (!delete_outdated()) {
            start_afresh();
        }
    }

    /// For a tier with no room for a part: notes, in empty files, which of the retired `packs` hold only deleted
    /// data, and returns those. The record still needs the others, whose data has moved.
    [[nodiscard]] std::vector<Pack> give_up_dead(std::vector<Pack> packs) const {
        storage_->index.read([&](Sql& sql) {
            if (has_record_tables(sql)) {
                std::erase_if(packs, [&](const Pack& pack) { return is_logged(sql, Change::moved_from, pack.id); });
            }
        });
        for (const auto& site : storage_->tier.sites()) {
            for (const Pack& pack : packs) {
                site.fs.create(path_at(site, id(), std::string(gone_prefix) + pack.name), WriteMode::replace).commit();
            }
        }
        return packs;
    }

private:
    [[nodiscard]] const RecordEnd& end() const { return marks_.generation().end; }
    [[nodiscard]] const std::string& id() const { return storage_->identity.id; }

    void advance(const Transaction& change, bool is_forced) {
        const std::int64_t old_chain = end().chain;
        marks_.advance(
            change, [&] { return extend(storage_->query([&](Sql& sql) { return needs_new_chain(sql, is_forced); })); });
        if (end().chain != old_chain) {
            delete_outdated();
        }
    }

    /// A new chain costs as much as the index is large, so it waits until the changes have cost more than that.
    [[nodiscard]] bool needs_new_chain(Sql& sql, bool is_forced) const {
        constexpr std::uint64_t cost_of_a_part = 16 << 10;
        if (end().chain == 0) {
            return true;
        }
        const std::uint64_t cost = end().bytes + (static_cast<std::uint64_t>(end().parts) * cost_of_a_part);
        if (!is_forced && std::cmp_less_equal(cost / 2, index_bytes(sql)) && !is_logged(sql, Change::everything)) {
            return false;
        }
        // A good record is the cure for a damaged index, and must not be replaced by a copy of it.
        require_sound_index(sql);
        return true;
    }

    [[nodiscard]] RecordEnd extend(bool is_new_chain) const {
        const std::int64_t generation = marks_.generation().count;
        RecordEnd next = is_new_chain ? RecordEnd{.chain = generation} : end();
        std::string rows = is_new_chain ? opening_rows(storage_->identity, storage_->folder, storage_->tier) : "";
        ChangeReader reader(is_new_chain);
        bool is_complete = false;
        while (!is_complete) {
            next.as_of = storage_->clock.now();
            storage_->index.read([&](Sql& sql) {
                is_complete = reader.read(sql, rows);
                if (is_complete) {
                    append_end(rows, next.as_of, generation, read_settings(sql));
                }
            });
            write_part(next, std::exchange(rows, {}));
        }
        storage_->index.write([&](Sql& sql) {
            next.write(sql);
            forget_changes(sql, reader.last_change());
        });
        return next;
    }

    static void forget_changes(Sql& sql, std::int64_t last) {
        // With no condition, SQLite frees whole pages without visiting their rows.
        if (sql.number("SELECT max(id) FROM changes") <= last) {
            sql.run("DELETE FROM changes");
        } else {
            sql.run("DELETE FROM changes WHERE id <= ?", last);
        }
    }

    /// A part of this name may be there from a recording that failed. No mark has named that one.
    void write_part(RecordEnd& after, std::string_view rows) const {
        const std::string part = make_part(id(), after, rows);
        const std::string name = PartId::after(after).name();
        const auto& sites = storage_->tier.sites();
        for_each_site(sites,
                      [&](std::size_t i) { write_and_verify(sites[i].fs, path_at(sites[i], id(), name), part); });
        after.add_part(part);
    }

    /// Does so at the sites that have every part of the chain, and says whether all had.
    bool delete_outdated() const {
        bool is_whole = true;
        for (const auto& site : storage_->tier.sites()) {
            Stage outdated;
            std::uint64_t bytes = 0;
            for (const FileInfo& file : list_record(site, id())) {
                const std::optional<PartId> part = PartId::parse(file.name);
                if (part && part->chain == end().chain && part->number < end().parts) {
                    bytes += file.bytes;
                } else {
                    outdated.push_back({join_path(id(), file.name)});
                }
            }
            is_whole = is_whole && bytes == end().bytes;
            if (bytes == end().bytes && !outdated.empty()) {
                dredge::detail::apply_or_throw(site.fs, site.path, {std::move(outdated)});
            }
        }
        return is_whole;
    }

    const S* storage_;
    decltype(std::declval<S>().marks()) marks_;
};

/// Reads the copy of the record at a site. Throws `corrupt` or `not_found` unless it leads to `end`.
void require_whole_record(const auto& site, std::string_view id, const RecordEnd& end) {
    for (RecordEnd reached{.chain = end.chain}; reached.parts < end.parts;) {
        const Part part = Part::read(site, id, reached);
        reached.add_part(part.text);
        if (reached.parts == end.parts && reached.last_checksum != end.last_checksum) {
            throw Error(ErrorKind::corrupt, part.path, "this part of the record is not the one that the volume wrote");
        }
    }
}

}  // namespace dredge::tier::detail
