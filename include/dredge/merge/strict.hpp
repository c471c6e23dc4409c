#pragma once

#include <dredge/merge/detail/typed/policy_faults.hpp>
#include <dredge/merge/policy.hpp>
#include <dredge/merge/record.hpp>

namespace dredge {

/// A `MergePolicy` that shows no sign of a misspelling when it is used on whole `Record`s.
///
/// - It has at least one of a policy's members.
/// - Each name in `Reads` and each of its delete markers is a field, which can hold that marker.
/// - Some function can read `Reads`, and each function can be called with these settings.
/// - If it has `defines`, it has exactly those members. Only that catches a misspelt function beside a sound one.
///
/// `testing::check_merge_laws` makes the same checks, and says which failed.
template <class Policy, class Record, class Settings = NoSettings>
concept StrictMergePolicy =
    MergePolicy<Policy> && HanaRecord<Record> && !detail::merging::PolicyFaults<Policy, Record, Settings>::any();

}  // namespace dredge
