#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// `iceberg::expire_snapshots`. The options are those of `iceberg::ExpiryOptions`.
struct Expire {
    static constexpr std::string_view name = "expire";
    static constexpr RootKind format = RootKind::iceberg;
    static constexpr JobTraits traits{
        .heeds_surroundings = true, .deletes_only_named_files = true, .follows_rewrites = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<Duration>, older_than),
                                 (std::optional<std::int64_t>, keep_last), (std::vector<std::int64_t>, snapshot_ids),
                                 (bool, ignore_totals), (bool, drop_unused), (std::optional<Duration>, min_retention));
    };
    Options options{};

    [[nodiscard]] Plan plan(const JobContext& context) const;
    [[nodiscard]] Receipt run(const JobRun& run) const;
};

/// `iceberg::remove_orphans`. The options are those of `iceberg::OrphanOptions`.
struct Orphans {
    static constexpr std::string_view name = "orphans";
    static constexpr RootKind format = RootKind::iceberg;
    static constexpr JobTraits traits{
        .heeds_surroundings = true, .when_refused = "Orphans are left alone", .only_deletes = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<Duration>, older_than), (bool, force), (bool, unknown_files),
                                 (bool, ignore_totals));
    };
    Options options{};

    [[nodiscard]] Plan plan(const JobContext& context) const;
    [[nodiscard]] Receipt run(const JobRun& run) const;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/iceberg.hpp>
#endif
