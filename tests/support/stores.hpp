#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include <memory>
#include <mutex>
#include <string>

namespace dredge::test {

/// `fs` as seen with credentials that are scoped to `folder`.
inline AnyFs scoped_to(const AnyFs& fs, const std::string& folder) {
    const testing::FaultyFs scoped(fs);
    scoped.script().on_each([folder](testing::Operation /*operation*/, std::string_view path) {
        return detail::is_at_or_under(path, folder) ? testing::Fault::none : throw Error::denied(path, "access denied");
    });
    return AnyFs(scoped);
}

/// `fs`, on which everything at or below `path` fails.
inline AnyFs failing_at(const AnyFs& fs, const std::string& path) {
    const testing::FaultyFs faulty(fs);
    faulty.script().on_each([path](testing::Operation /*operation*/, std::string_view touched) {
        return detail::is_at_or_under(touched, path) ? testing::Fault::fail : testing::Fault::none;
    });
    return AnyFs(faulty);
}

/// `fs`, on which `action` runs once, just before the first file is deleted or moved.
template <class Action>
AnyFs racing_the_first_delete(const AnyFs& fs, Action action) {
    const testing::FaultyFs racing(fs);
    racing.script().on_each(
        [action, once = std::make_shared<std::once_flag>()](testing::Operation operation, std::string_view /*path*/) {
            if (operation >= testing::Operation::move) {
                std::call_once(*once, action);
            }
            return testing::Fault::none;
        });
    return AnyFs(racing);
}

}  // namespace dredge::test
