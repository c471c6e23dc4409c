#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/testing/laws.hpp>
#include <dredge/tier/index.hpp>
#include <dredge/tier/tier.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::testing {

/// Checks the contract of `tier::Index` on an empty index, and leaves a table in it.
template <tier::Index I>
[[nodiscard]] Violations check_index_laws(const I& index) {
    using tier::Sql;
    const auto value = [&] {
        std::int64_t found = 0;
        I(index).read([&](Sql& sql) { found = sql.number("SELECT value FROM laws"); });
        return found;
    };
    LawChecker laws;
    laws.check("a copy reads what was committed", [&] {
        index.write([](Sql& sql) { sql.script("CREATE TABLE laws (value); INSERT INTO laws VALUES (1)"); });
        return value() == 1;
    });
    laws.check("a transaction that throws changes nothing", [&] {
        const auto give_up = [](Sql& sql) {
            sql.run("UPDATE laws SET value = 2");
            throw Error(ErrorKind::cancelled, "", "on purpose");
        };
        return LawChecker::throws(ErrorKind::cancelled, [&] { index.write(give_up); }) && value() == 1;
    });
    laws.check("writers take turns", [&] {
        dredge::detail::parallel_for(20, 4, [&](std::size_t /*i*/) {
            index.write(
                [](Sql& sql) { sql.run("UPDATE laws SET value = ?", sql.number("SELECT value FROM laws") + 1); });
        });
        return value() == 21;
    });
    laws.check("a lock excludes other takers of its number until it is dropped", [&] {
        constexpr std::int64_t number = (std::int64_t{1} << 62U) - 1;
        tier::Lock lock = index.try_lock(number);
        const bool excludes =
            lock && !I(index).try_lock(number) && index.is_locked(number) && index.try_lock(number - 1);
        lock.reset();
        return excludes && !index.is_locked(number) && index.try_lock(number);
    });
    return std::move(laws).violations();
}

/// Checks the contract of `tier::Tier`, and leaves objects in the folder "laws" of each site.
template <tier::Tier T>
[[nodiscard]] Violations check_tier_laws(const T& tier) {
    LawChecker laws;
    for (const std::size_t bytes : {1U, 4099U, 150'001U}) {
        const std::string content = dredge::detail::random_hex(bytes);
        const std::string path = "laws/" + std::to_string(bytes);
        const auto reads_back = [&](std::uint64_t offset, std::uint64_t length) {
            return T(tier).read(path, bytes, {offset, length}) == content.substr(offset, length);
        };
        laws.check("any range of an object reads back", [&] {
            tier.put(path, content);
            return reads_back(0, bytes) && reads_back(bytes - 1, 1) && reads_back(bytes / 5, (bytes / 2) + 1);
        });
        laws.check("an object is one file of the stated size at each site", [&] {
            return std::ranges::all_of(tier.sites(), [&](const auto& site) {
                const auto file = site.fs.stat(join_path(site.path, path));
                return file && file->bytes == tier.file_bytes(bytes);
            });
        });
        laws.check("an object survives the loss of as many files as it has parity, and a repair restores them", [&] {
            const std::string_view relative = path;
            for (std::size_t i = 0; i < tier.scheme().parity; ++i) {
                static_cast<void>(tier.sites()[i].fs.remove(tier.sites()[i].path, {&relative, 1}));
            }
            return reads_back(0, bytes) && tier.check(path, bytes, true).size() == tier.scheme().parity &&
                   tier.check(path, bytes, false).empty();
        });
    }
    laws.check("reading a missing object throws", [&] {
        const auto read = [&] { return tier.read("laws/missing", 1, {0, 1}); };
        return LawChecker::throws(ErrorKind::not_found, read) || LawChecker::throws(ErrorKind::corrupt, read);
    });
    return std::move(laws).violations();
}

}  // namespace dredge::testing
