#pragma once

#include <dredge/testing/faulty_index.hpp>
#include <dredge/testing/tier_laws.hpp>
#include <dredge/tier.hpp>

#include "core_models.hpp"

namespace pin {

// A user's models. Never add a member to one.

struct OwnSite {
    OwnFs fs;
    std::string path;
};

struct OwnTier {
    OwnTier(const OwnTier&);
    OwnTier(OwnTier&&) noexcept;
    OwnTier& operator=(const OwnTier&) = delete;

    const std::vector<OwnSite>& sites() const;
    tier::Scheme scheme() const;
    bool recalls_on_read() const;
    std::uint64_t file_bytes(std::uint64_t object_bytes) const;
    void put(std::string_view path, std::string_view content) const;
    std::string read(std::string_view path, std::uint64_t object_bytes, ByteRange range) const;
    std::vector<tier::Damage> check(std::string_view path, std::uint64_t object_bytes, bool repair) const;
};

struct OwnIndex {
    OwnIndex(const OwnIndex&);
    OwnIndex(OwnIndex&&) noexcept;
    OwnIndex& operator=(const OwnIndex&) = delete;

    void read(const tier::Transaction& transaction) const;
    void write(const tier::Transaction& transaction) const;
    tier::Lock try_lock(std::int64_t lock) const;
    bool is_locked(std::int64_t lock) const;
};

static_assert(tier::Tier<OwnTier>);
static_assert(tier::Index<OwnIndex>);
static_assert(std::same_as<tier::Transaction, std::function<void(tier::Sql&)>>);
static_assert(std::same_as<tier::Lock, std::shared_ptr<void>>);
static_assert(std::equality_comparable<tier::Scheme>);

PIN_FIELDS(tier::Site<OwnFs>, FIELD(fs, OwnFs), FIELD(path, std::string));
PIN_FIELDS(tier::Scheme, FIELD(data, std::size_t), FIELD(parity, std::size_t));
PIN_FIELDS(tier::Damage, FIELD(path, std::string), FIELD(problem, std::string), FIELD(repaired, bool));
PIN_FIELDS(tier::IndexOptions, FIELD(create, bool), FIELD(sync, bool));

/// What a program may call on any of the library's tiers.
template <class Fs, tier::Tier Tier>
void tier_members(const Tier& model) {
    returns<const std::vector<tier::Site<Fs>>&>(model.sites());
    returns<tier::Scheme>(model.scheme());
    returns<bool>(model.recalls_on_read());
    returns<std::uint64_t>(model.file_bytes(bytes));
    model.put(text, text);
    returns<std::string>(model.read(text, bytes, ByteRange{}));
    returns<std::vector<tier::Damage>>(model.check(text, bytes, flag));
}

inline void tiers(const std::vector<tier::Site<OwnFs>>& sites) {
    using Cold = tier::ColdTier<OwnFs>;
    tier_members<OwnFs, Cold>(tier::ColdTier(fs, string));
    returns<tier::Scheme>(Cold::scheme());
    returns<bool>(Cold::recalls_on_read());
    returns<std::uint64_t>(Cold::file_bytes(bytes));
    returns<std::vector<tier::Damage>>(Cold::check(text, bytes, flag));

    using Warm = tier::WarmTier<OwnFs>;
    returns<Warm>(tier::WarmTier(sites));
    tier_members<OwnFs>(Warm(sites, given<tier::Scheme>()));
    returns<bool>(Warm::recalls_on_read());

    tier_members<AnyFs>(tier::AnyTier(given<tier::ColdTier<AnyFs>>()));
    tier_members<AnyFs>(tier::AnyTier(given<tier::WarmTier<AnyFs>>()));
    returns<Names>(testing::check_tier_laws(given<OwnTier>()));
}

/// What a program may call on any of the library's indexes.
template <tier::Index Index>
void index_members(const Index& model) {
    model.read(given<tier::Transaction>());
    model.write(given<tier::Transaction>());
    returns<tier::Lock>(model.try_lock(number));
    returns<bool>(model.is_locked(number));
}

inline void indexes(const OwnIndex& own) {
    index_members(tier::SqliteIndex(string));
    index_members(tier::SqliteIndex(string, given<tier::IndexOptions>()));

    index_members(testing::FaultyIndex(own));
    const testing::FaultyIndex<OwnIndex> faulty(own, given<testing::FaultScript>());
    returns<const testing::FaultScript&>(faulty.script());
    returns<Names>(testing::check_index_laws(own));
}

inline void sql_statements(tier::Sql::Rows& rows, int column) {
    tier::Sql sql(string, SQLITE_OPEN_READWRITE);
    returns<tier::Sql::Rows>(sql.query(text, number, text, given<Time>()));
    returns<std::int64_t>(sql.run(text, number));
    returns<std::int64_t>(sql.insert(text, number));
    returns<std::int64_t>(sql.number(text, number));
    sql.script("COMMIT");
    sql.roll_back();

    returns<bool>(rows.next());
    const tier::Sql::Rows row(sql, given<sqlite3_stmt*>());
    returns<std::int64_t>(row.integer(column));
    returns<std::uint64_t>(row.size(column));
    returns<Time>(row.time(column));
    returns<std::string>(row.text(column));
}

}  // namespace pin
