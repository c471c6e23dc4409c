#pragma once

#include <dredge/fs/stores.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/catalogs/pointer.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

/// One table's entry in a `MetadataPointer`, and the means to reach the files that it may name.
struct PointerEntry {
    std::function<std::string()> get;
    std::function<void(const PointerSwap&)> compare_and_swap;
    std::function<AnyFs(std::string_view path)> storage_of;
};

/// What `PointerCatalog` loads and commits with. They throw as a `Catalog` does.
[[nodiscard]] Table load_entry(const PointerEntry& entry, const Properties& settings);
void commit_to_entry(const PointerEntry& entry, const Table& base, const Commit& commit);

/// A `Catalog` over a `MetadataPointer`. A commit edits the metadata, writes the next `NNNNN-uuid.metadata.json`, reads
/// it back, and swaps the pointer. That file is removed only if it is shown that it never was and never will be
/// current.
///
/// A table's name is as `Identifier::parse` takes it, and its `root` is its recorded location.
template <MetadataPointer P>
class PointerCatalog {
public:
    static constexpr bool writes_metadata = true;

    /// The stores are opened with `settings`, which have the keys that a REST catalog would vend.
    PointerCatalog(P pointer, Stores stores, Properties settings = {})
        : pointer_(std::move(pointer)),
          settings_(std::move(settings)),
          storage_of_([all = std::move(stores), given = settings_](std::string_view path) {
              return all.storage_of(path, given);
          }) {}

    /// For tables that all lie on `fs`.
    PointerCatalog(P pointer, AnyFs fs)
        : pointer_(std::move(pointer)),
          storage_of_([only = std::move(fs)](std::string_view /*path*/) { return only; }) {}

    [[nodiscard]] Table load(std::string_view name) const { return load_entry(entry_of(name), settings_); }

    void commit(std::string_view name, const Table& base, const Expiry& expiry) const {
        commit_to_entry(entry_of(name), base, to_commit(expiry, base.metadata()));
    }

    [[nodiscard]] CommitResult update(std::string_view name, const Table& base, const Commit& commit) const {
        return outcome_of([&] { commit_to_entry(entry_of(name), base, commit); });
    }

    [[nodiscard]] CatalogListing list_contents(std::size_t threads = 0) const {
        CatalogListing listing = pointer_.list(threads);
        listing.sort();
        return listing;
    }

    /// Throws if one of them may be in a namespace that cannot be listed.
    [[nodiscard]] std::vector<std::string> list_tables(std::string_view in_namespace = {}) const {
        CatalogListing listing = list_contents();
        const std::string space(in_namespace);
        listing.require_whole(space);
        std::erase_if(listing.tables,
                      [&](const std::string& name) { return !space.empty() && !name.starts_with(space + "."); });
        return std::move(listing.tables);
    }

    [[nodiscard]] Properties storage_properties(std::string_view /*name*/) const { return settings_; }

private:
    [[nodiscard]] PointerEntry entry_of(std::string_view name) const {
        const Identifier parts = Identifier::parse(name);
        return {[this, parts] { return pointer_.get(parts); },
                [this, parts](const PointerSwap& swap) { pointer_.compare_and_swap(parts, swap); }, storage_of_};
    }

    P pointer_;
    Properties settings_;
    std::function<AnyFs(std::string_view)> storage_of_;
};

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/pointer_catalog.hpp>
#endif
