#pragma once

#include "headers.hpp"
#include "release/0.1.0/api/core_models.hpp"
#include "release/0.1.0/api/iceberg_cleanup.hpp"
#include "release/0.1.0/api/properties_policies.hpp"

namespace pin {

// A user's models of the concepts that this release added. Never add a member to one.

struct OwnReadableFs {
    OwnReadableFs(const OwnReadableFs&);
    OwnReadableFs(OwnReadableFs&&) noexcept;
    OwnReadableFs& operator=(const OwnReadableFs&) = delete;

    void list(std::string_view folder, std::string_view from, const std::function<bool(FileInfo&&)>& visit) const;
    std::optional<FileInfo> stat(std::string_view path) const;
    std::string read(std::string_view path, ByteRange range) const;
};

struct OwnPointer {
    OwnPointer(const OwnPointer&);
    OwnPointer(OwnPointer&&) noexcept;
    OwnPointer& operator=(const OwnPointer&) = delete;

    std::string get(const iceberg::Identifier& name) const;
    void compare_and_swap(const iceberg::Identifier& name, const iceberg::PointerSwap& swap) const;
    iceberg::CatalogListing list(std::size_t threads) const;
};

struct OwnCalendar {
    OwnCalendar(const OwnCalendar&);
    OwnCalendar(OwnCalendar&&) noexcept;
    OwnCalendar& operator=(const OwnCalendar&) = delete;

    bool is_working_day(std::chrono::sys_days day) const;
};

struct OwnTransaction {
    using State = std::string;

    State load();
    RetryRules retry_rules(const State& base);
    bool prepare(const State& base, std::int64_t attempt);
    CommitResult send(const State& base);
    bool has_landed(const State& base, const State& now);
};

struct OwnJob {
    static constexpr std::string_view name = "own";
    static constexpr RootKind format = RootKind::delta;

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (bool, flag), (std::int64_t, number), (std::optional<Duration>, age),
                                 (std::vector<std::string>, names));
    };
    Options options;

    Plan plan(const lake::JobContext& context) const;
    Receipt run(const lake::JobRun& run) const;
};

struct OwnWritingJob {
    static constexpr std::string_view name = "own";
    static constexpr RootKind format = RootKind::iceberg;

    struct Options {};
    Options options;

    lake::Change plan(const lake::JobContext& context) const;
    lake::Change run(const lake::JobRun& run) const;
};

static_assert(ReadableFileSystem<OwnReadableFs>);
static_assert(iceberg::MetadataPointer<OwnPointer>);
static_assert(properties::WorkCalendar<OwnCalendar>);
static_assert(Transaction<OwnTransaction>);
static_assert(lake::JobType<OwnJob> && lake::JobType<OwnWritingJob>);
static_assert(WallClock<std::chrono::system_clock>);

/// The templates that hold a model must compile on these too, and not only accept them.
inline void hold_own_models(OwnTransaction& transaction) {
    takes<lake::AnyJob>(given<OwnJob>());
    takes<lake::AnyJob>(given<OwnWritingJob>());
    takes(AnyFs(given<OwnReadableFs>()));
    takes(iceberg::AnyCatalog(iceberg::PointerCatalog(given<OwnPointer>(), given<Stores>())));
    returns<std::string>(commit_with_retries(transaction, string, RetryOptions{}));
}

}  // namespace pin
