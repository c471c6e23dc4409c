#pragma once

#include <dredge/codec/batch_stream.hpp>

#include "call.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

namespace dredge::python {

/// Rows that any number of readers may ask about, as DuckDB does before it reads. Copies are the same rows.
class Rows {
public:
    struct Source {
        /// It is told whether the rows are to become text.
        std::function<BatchStream(bool)> open;
        bool can_reopen = true;
        /// Throws for a place that the rows must not be written to.
        std::function<void(const Location&)> check_output{};
    };

    /// Opens them, so that most errors come now.
    Rows(Connection connection, Source source)
        : state_(std::make_shared<State>(std::move(connection), std::move(source))) {}

    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return state_->schema; }
    [[nodiscard]] const Connection& connection() const { return state_->connection; }
    [[nodiscard]] const Source& source() const { return state_->source; }

    /// All the rows, from the first.
    [[nodiscard]] BatchStream take(bool as_text = false) const {
        const std::scoped_lock lock(state_->mutex);
        const std::optional<BatchStream> unread = std::exchange(state_->unread, {});
        if (unread && !(as_text && source().can_reopen)) {
            return *unread;
        }
        if (!source().can_reopen) {
            throw Error(ErrorKind::invalid_argument, "", "a merge of Arrow data can be read only once; merge again");
        }
        return source().open(as_text);
    }

private:
    struct State {
        State(Connection through, Source from)
            : connection(std::move(through)),
              source(std::move(from)),
              unread(source.open(false)),
              schema(unread->schema()) {}

        Connection connection;
        Source source;
        std::mutex mutex;
        std::optional<BatchStream> unread;
        std::shared_ptr<arrow::Schema> schema;
    };

    std::shared_ptr<State> state_;
};

}  // namespace dredge::python
