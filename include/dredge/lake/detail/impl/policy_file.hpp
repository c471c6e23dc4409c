#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/policy/draft.hpp>
#include <dredge/lake/detail/policy/toml_reader.hpp>
#include <dredge/lake/policy_file.hpp>

#include <utility>

namespace dredge::lake {

DREDGE_INLINE Policy parse_policy(std::string_view text, std::string_view path, std::vector<AnyJob> jobs) {
    Policy policy = detail::PolicyReader(path, std::move(jobs)).read(text);
    validate(policy);
    return policy;
}

DREDGE_INLINE Policy read_policy(const Session& session, const std::string& file, std::vector<AnyJob> jobs) {
    constexpr std::uint64_t most_bytes = std::uint64_t{16} << 20U;
    const auto [fs, path] = session.options().stores.open(file);
    return parse_policy(read_file(fs, path, most_bytes), file, std::move(jobs));
}

DREDGE_INLINE std::string draft_policy(const Lake& lake, std::span<const AnyJob> jobs, std::size_t threads) {
    std::string text = detail::draft_defaults(jobs);
    for (const TableSettings& table : check_policy({.jobs = {jobs.begin(), jobs.end()}}, lake, threads).tables) {
        text += detail::draft_section(table);
    }
    return lake.tables.empty() ? text + "\n# [[tables]]\n# match = \"sales/*\"\n# retention = \"30d\"\n" : text;
}

}  // namespace dredge::lake
