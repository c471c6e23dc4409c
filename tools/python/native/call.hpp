#pragma once

#include <dredge/core/spelling.hpp>
#include <dredge/core/stop.hpp>
#include <dredge/lake/frontend/notices.hpp>
#include <dredge/lake/session.hpp>
#include <dredge/table/json.hpp>

#include "binding.hpp"

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace dredge::python {

/// Writes the library's options as keywords, and its functions as methods.
[[nodiscard]] const Spelling& keywords();

/// What Python and one running call share. Copies are the same call, and any thread may use one.
class Call {
public:
    using Progress = std::tuple<std::string, std::size_t, std::size_t>;

    explicit Call(std::function<void(const std::string&)> on_notice) { state_->on_notice = std::move(on_notice); }

    void stop() const { source().request_stop(); }
    [[nodiscard]] std::stop_token stop_token() const { return source().get_token(); }

    /// For more work after a stop.
    void restart() const {
        const std::scoped_lock lock(state_->mutex);
        state_->stop = std::stop_source();
    }

    void notice(const std::string& text) const { state_->on_notice(keywords().of(text)); }

    void notices(const std::vector<std::string>& texts) const {
        for (const std::string& text : texts) {
            notice(text);
        }
    }

    /// Python asks for it, so that a job never waits for the interpreter.
    [[nodiscard]] Progress progress() const {
        const std::scoped_lock lock(state_->mutex);
        return state_->progress;
    }

    [[nodiscard]] std::function<void(std::size_t, std::size_t)> reporter(const char* stage) const {
        return [state = state_, stage](std::size_t done, std::size_t total) {
            const std::scoped_lock lock(state->mutex);
            state->progress = {stage, done, total};
        };
    }

private:
    [[nodiscard]] std::stop_source source() const {
        const std::scoped_lock lock(state_->mutex);
        return state_->stop;
    }

    struct State {
        std::function<void(const std::string&)> on_notice;
        std::stop_source stop;
        std::mutex mutex;
        Progress progress;
    };

    std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// A session for one call.
struct Connection {
    Call call;
    lake::Session session;
    std::vector<std::string> catalog_arguments;
    /// Set by a search that could not list every folder.
    std::shared_ptr<bool> has_missed_folders;

    [[nodiscard]] const Stores& stores() const { return session.options().stores; }
    [[nodiscard]] std::size_t threads() const { return session.options().threads; }
};

/// What a call gives. Its JSON is made on request, because a plan can have millions of files.
struct Answer {
    std::function<JsonValue(const Spelling&)> json;
    bool ok = true;
    /// Of a job or a sweep: whether this is its receipt or its plan.
    std::optional<bool> applied{};
    /// Of a job that deletes nothing.
    std::string summary{};
    bool has_work = false;

    [[nodiscard]] Answer of_run(bool was_applied) && {
        applied = was_applied;
        return std::move(*this);
    }

    template <class Result, class ToJson>
    [[nodiscard]] static Answer of(Result result, bool ok, const ToJson& to_json) {
        const auto json = [kept = std::make_shared<const Result>(std::move(result)),
                           to_json](const Spelling& spelling) {
            Result spelt = *kept;
            spelling.apply_to(spelt);
            return to_json(spelt);
        };
        return {json, ok};
    }

    [[nodiscard]] static Answer of(JsonValue document, bool ok = true) {
        return {[document = std::move(document)](const Spelling& /*spelling*/) { return document; }, ok};
    }
};

/// Binds a function that runs without the GIL, and whose requests end when its call is stopped.
template <class Result, class... Arguments>
void def_call(nb::module_& module, const char* name, Result (*function)(const Connection&, Arguments...)) {
    const auto stoppable = [function](const Connection& connection, Arguments... arguments) {
        return until_stopped(connection.call.stop_token(), [&] { return function(connection, arguments...); });
    };
    module.def(name, stoppable, WithoutGil());
}

}  // namespace dredge::python
