#pragma once

#include <dredge/core/version.hpp>
#include <dredge/lake/cluster/workers.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/lake/table.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

// What passes between a session and its workers. None of it is stored, so both ends must be of one release.
namespace dredge::lake::detail {

inline constexpr StoredFormat task_format{"dredge-task", 1};
inline constexpr StoredFormat reply_format{"dredge-reply", 1};

/// `work` has the key "write" or "clean".
inline std::string task_on(const Table& table, const Json& work) {
    Json task = task_format.start();
    task["release"] = library_version;
    task["table"] = {{"path", table.path},
                     {"format", to_string(table.format)},
                     {"catalog_name", table.in_catalog ? table.name : ""}};
    task.update(work);
    return stored_text(std::move(task));
}

inline std::string reply_with(const char* key, Json value) {
    Json reply = reply_format.start();
    reply[key] = std::move(value);
    return stored_text(std::move(reply));
}

inline std::string reply_with(const Error& error) {
    return reply_with("error", {{"kind", error.kind()}, {"path", error.path()}, {"message", error.message()}});
}

/// Passes the result to `read`, or throws the worker's error.
template <class Read>
auto read_reply(std::string_view text, Read read) {
    return reply_format.parse(text, "", [&](const Json& reply) {
        if (const auto error = reply.find("error"); error != reply.end()) {
            throw Error(error->at("kind").get<ErrorKind>(), error->at("path").get<std::string>(),
                        error->at("message").get<std::string>());
        }
        return read(reply.at("result"));
    });
}

inline std::vector<std::string> send(const Workers& workers, std::span<const std::string> tasks) {
    std::vector<std::string> replies = workers.run(tasks);
    if (replies.size() != tasks.size()) {
        throw Error(
            ErrorKind::io, "",
            "the workers gave " + std::to_string(replies.size()) + " replies to " + counted(tasks.size(), "task"));
    }
    return replies;
}

}  // namespace dredge::lake::detail
