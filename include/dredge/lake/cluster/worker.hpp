#pragma once

#include <dredge/lake/session.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::lake {

/// The far end of `Workers`, for one thread at a time. It needs the component `lake_rewrite`.
class Worker {
public:
    /// The session must reach the same stores and catalog as the one that sends the tasks, and know its jobs.
    explicit Worker(Session session) : session_(std::move(session)) {}

    /// The reply to a task. An `Error` goes into the reply, but for `io`, which is thrown so that the task is tried
    /// again. A task of another release is `unsupported`.
    [[nodiscard]] std::string run(std::string_view task);

private:
    [[nodiscard]] JsonValue write_group(const JsonValue& task);
    [[nodiscard]] JsonValue clean(const JsonValue& task) const;

    Session session_;
    /// The last table's, so that its groups do not each ask the catalog.
    std::optional<std::pair<JsonValue, AnyFs>> storage_;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/worker.hpp>
#endif
