#pragma once

#include <dredge/fs/posix.hpp>
#include <dredge/fs/stores.hpp>

#ifdef DREDGE_WITH_S3
#include <dredge/fs/s3.hpp>
#endif

#include <string_view>

// `linked_stores()` has the local disk, and S3 if this unit is built with `dredge::s3`.
//
// `open_location(text)` is `linked_stores().open(text)`. S3 takes the standard AWS settings.
//
// The two forms of each have different symbols, so that one program may hold units of both kinds.
namespace dredge {

#ifdef DREDGE_WITH_S3
inline namespace with_s3 {

[[nodiscard]] inline Stores linked_stores() {
    Stores stores;
    add_s3(stores);
    return stores;
}

[[nodiscard]] inline Location open_location(std::string_view text) { return linked_stores().open(text); }

}  // namespace with_s3
#else
inline namespace local_only {

[[nodiscard]] inline Stores linked_stores() { return {}; }

[[nodiscard]] inline Location open_location(std::string_view text) { return linked_stores().open(text); }

}  // namespace local_only
#endif

}  // namespace dredge
