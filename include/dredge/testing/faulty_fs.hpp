#pragma once

#include <dredge/fs/forwarding.hpp>
#include <dredge/testing/operation.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace dredge::testing {

enum class Fault {
    none,
    fail,         ///< The operation fails and has no effect.
    fail_after,   ///< The operation takes effect and then fails, as when a reply is lost.
    crash,        ///< It has no effect, and every later operation fails, as if the process had died.
    crash_after,  ///< It takes effect, and then the process dies.
};

/// Numbers operations and decides which ones fail. Copies share their state, so one script can
/// drive several file systems and other wrapped policies as a single process.
class FaultScript {
public:
    using Rule = std::function<Fault(Operation, std::string_view path)>;

    /// Injects `fault` at operation `number`, counting from 0 over the script's whole life.
    void inject(std::uint64_t number, Fault fault) const {
        const std::scoped_lock lock(state_->mutex);
        state_->faults[number] = fault;
    }

    /// Asks `rule` before each operation. It may also act as a racing writer, on the inner storage.
    void on_each(Rule rule) const {
        const std::scoped_lock lock(state_->mutex);
        state_->rule = std::move(rule);
    }

    /// How many operations have started.
    [[nodiscard]] std::uint64_t operations() const {
        const std::scoped_lock lock(state_->mutex);
        return state_->operations;
    }

    [[nodiscard]] bool crashed() const {
        const std::scoped_lock lock(state_->mutex);
        return state_->crashed;
    }

    /// Runs `action` as the next operation, throwing an `io` error if that one is to fail.
    template <class Action>
    void run(Operation operation, std::string_view path, Action action) const {
        const Fault fault = next_fault(operation, path);
        if (fault != Fault::fail && fault != Fault::crash) {
            action();
        }
        if (fault != Fault::none) {
            throw Error(ErrorKind::io, path, "injected fault");
        }
    }

private:
    struct State {
        std::mutex mutex;
        std::map<std::uint64_t, Fault> faults;
        Rule rule;
        std::uint64_t operations = 0;
        bool crashed = false;
    };

    [[nodiscard]] Fault next_fault(Operation operation, std::string_view path) const {
        std::unique_lock lock(state_->mutex);
        if (state_->crashed) {
            return Fault::crash;
        }
        const auto planned = state_->faults.find(state_->operations++);
        Fault fault = planned == state_->faults.end() ? Fault::none : planned->second;
        if (fault == Fault::none && state_->rule) {
            // Unlocked, so that a rule can pause one thread while others go on.
            const Rule rule = state_->rule;
            lock.unlock();
            fault = rule(operation, path);
            lock.lock();
        }
        state_->crashed = state_->crashed || fault == Fault::crash || fault == Fault::crash_after;
        return fault;
    }

    std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// A file system that fails where its script says. Each file of a batch delete is one operation,
/// and a batch runs backwards, because callers may not rely on its order.
template <FileSystem Fs>
class FaultyFs : public Forwarding<FaultyFs<Fs>, Fs> {
public:
    class Writer {
    public:
        Writer(const FaultyFs& fs, std::string_view path, WriteMode mode)
            : script_(fs.script_), path_(path), inner_(fs.inner().create(path, mode)) {}

        void write(std::string_view bytes) {
            script_.run(Operation::write, path_, [&] { inner_.write(bytes); });
        }

        void commit() {
            script_.run(Operation::commit, path_, [&] { inner_.commit(); });
        }

    private:
        FaultScript script_;
        std::string path_;
        decltype(std::declval<const Fs&>().create("", WriteMode::replace)) inner_;
    };

    explicit FaultyFs(Fs inner, FaultScript script = {})
        : FaultyFs::Forwarding(std::move(inner)), script_(std::move(script)) {}

    [[nodiscard]] const FaultScript& script() const { return script_; }

    template <class Action>
    void intercept(Call call, std::string_view path, Action action) const {
        script_.run(operation_of(call), path, action);
    }

    [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const {
        script_.run(Operation::create, path, [] {});
        return {*this, path, mode};
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        std::vector<Removal> results(paths.size());
        for (std::size_t i = paths.size(); i-- > 0;) {
            try {
                script_.run(Operation::remove, join_path(root, paths[i]),
                            [&] { results[i] = remove_one(root, paths[i]); });
            } catch (const Error& error) {
                results[i] = {Removal::Outcome::failed, error.message()};
            }
        }
        return results;
    }

private:
    [[nodiscard]] Removal remove_one(std::string_view root, std::string_view path) const {
        const std::vector<Removal> results = this->inner().remove(root, {&path, 1});
        if (results.size() != 1) {
            return {Removal::Outcome::failed, "the store answered for the wrong number of paths"};
        }
        return results.front();
    }

    FaultScript script_;
};

}  // namespace dredge::testing
