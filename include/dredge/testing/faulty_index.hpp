#pragma once

#include <dredge/testing/faulty_fs.hpp>
#include <dredge/tier/index.hpp>

#include <cstdint>
#include <utility>

namespace dredge::testing {

/// An index whose commits fail where its script says. Each is one `Operation::commit` on the path
/// "index". After a crash, reads fail too.
template <tier::Index I>
class FaultyIndex {
public:
    explicit FaultyIndex(I inner, FaultScript script = {}) : inner_(std::move(inner)), script_(std::move(script)) {}

    [[nodiscard]] const FaultScript& script() const { return script_; }

    void read(const tier::Transaction& transaction) const {
        if (script_.crashed()) {
            throw Error(ErrorKind::io, "index", "injected fault");
        }
        inner_.read(transaction);
    }

    void write(const tier::Transaction& transaction) const {
        script_.run(Operation::commit, "index", [&] { inner_.write(transaction); });
    }

    [[nodiscard]] tier::Lock try_lock(std::int64_t number) const { return inner_.try_lock(number); }
    [[nodiscard]] bool is_locked(std::int64_t number) const { return inner_.is_locked(number); }

private:
    I inner_;
    FaultScript script_;
};

}  // namespace dredge::testing
