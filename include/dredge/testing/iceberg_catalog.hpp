#pragma once

#include <dredge/iceberg/path_catalog.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::testing {

enum class CommitFault {
    none,
    conflict,        ///< Rejected, as with a 409.
    conflict_after,  ///< It lands, and a proxy's second try is rejected.
    lost_request,    ///< It never arrives, and the caller cannot know.
    lost_reply,      ///< It lands, and the caller cannot know, as with a 503 or a dropped connection.
    accepted_and_ignored,
};

/// A `Catalog` whose commits fail where a rule says. It keeps its tables as path tables on `Fs`.
template <FileSystem Fs>
class MockCatalog {
public:
    /// Gets the number of the commit, from 0. It may also act as a racing writer.
    using Rule = std::function<CommitFault(int)>;

    explicit MockCatalog(Fs fs, Rule rule = {}) : inner_(std::move(fs)), rule_(std::move(rule)) {}

    [[nodiscard]] iceberg::Table load(std::string_view name) const { return inner_.load(name); }

    void commit(std::string_view name, const iceberg::Table& base, const iceberg::Expiry& expiry) const {
        const int number = (*commits_)++;
        const CommitFault fault = rule_ ? rule_(number) : CommitFault::none;
        if (fault == CommitFault::none || fault == CommitFault::conflict_after || fault == CommitFault::lost_reply) {
            inner_.commit(name, base, expiry);
        }
        if (fault == CommitFault::conflict || fault == CommitFault::conflict_after) {
            throw Error(ErrorKind::conflict, name, "injected conflict");
        }
        if (fault == CommitFault::lost_request || fault == CommitFault::lost_reply) {
            throw Error(ErrorKind::unknown_outcome, name, "injected loss");
        }
    }

    /// How many commits were tried, through any copy.
    [[nodiscard]] int commits() const { return *commits_; }

private:
    iceberg::PathCatalog<Fs> inner_;
    Rule rule_;
    std::shared_ptr<int> commits_ = std::make_shared<int>(0);
};

/// Checks a model of `iceberg::Catalog`, and changes the table `name` in doing so. That table needs a
/// tag called "first" on its first snapshot, no ref on its second, and at least one more.
template <iceberg::Catalog C>
[[nodiscard]] Violations check_catalog_laws(const C& catalog, const std::string& name) {
    LawChecker laws;
    const iceberg::Table base = catalog.load(name);
    const iceberg::Metadata& before = base.metadata();
    const std::int64_t first = before.refs.at("first").snapshot_id;
    const std::int64_t second = before.snapshots.at(1).id;
    const auto current = [&] { return C(catalog).load(name); };

    laws.check("a loaded table is no guess", [&] { return !base.is_guess(); });
    laws.check("a missing table is not_found", [&] {
        return LawChecker::throws(ErrorKind::not_found, [&] { return catalog.load(name + "_absent"); });
    });
    laws.check("a commit removes its snapshots and refs, for every copy", [&] {
        catalog.commit(name, base, {{first}, {"first"}, before.last_updated});
        return current().metadata().snapshot(first) == nullptr && !current().metadata().refs.contains("first");
    });
    laws.check("a commit keeps everything else", [&] {
        const iceberg::Metadata after = current().metadata();
        return after.uuid == before.uuid && after.properties == before.properties &&
               after.current_snapshot_id == before.current_snapshot_id &&
               after.snapshots.size() + 1 == before.snapshots.size() && after.refs.size() + 1 == before.refs.size();
    });
    laws.check("a commit makes a new metadata file", [&] { return current().metadata_file() != base.metadata_file(); });
    laws.check("a commit on a base whose refs have changed is a conflict, and changes nothing", [&] {
        const auto stale = [&] { catalog.commit(name, base, {{second}, {}, before.last_updated}); };
        return LawChecker::throws(ErrorKind::conflict, stale) && current().metadata().snapshot(second) != nullptr;
    });
    return std::move(laws).violations();
}

}  // namespace dredge::testing
