#pragma once

#include <dredge/codec/parts.hpp>
#include <dredge/merge/columnar.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

struct FileMergeOptions {
    MergeOptions merge{};
    /// Of CSV. The default is a comma, or a tab in a ".tsv" file.
    std::optional<char> delimiter{};
    /// Told the bytes of input that have been read, and their total. It is called by one thread at a time.
    std::function<void(std::size_t, std::size_t)> progress{};
    /// Once it is set, the rows throw `cancelled`.
    std::stop_token stop{};
};

/// Merges files and folders of any kind that `read_parts` reads. Text is typed by the inputs before it.
class FileMerge {
public:
    explicit FileMerge(FileMergeOptions options) : options_(std::move(options)) {}

    /// Adds the base, and then the changes, oldest first. A folder's files are in order of their paths.
    template <FileSystem Fs>
    FileMerge& add(const Fs& fs, std::string_view path) {
        Parts parts = read_parts(fs, path, row_options());
        progress_->total += parts.bytes;
        if (inputs_.empty() && parts.streams.size() > 1) {
            parts.streams = {chain_streams(std::string(path), std::move(parts.streams), options_.merge.threads)};
        }
        inputs_.insert(inputs_.end(), parts.streams.begin(), parts.streams.end());
        return *this;
    }

    /// The result of `merge_batches` on what was added. It can be read once.
    template <class Policy, class Settings = NoSettings>
    [[nodiscard]] BatchStream rows(Merger<Policy> merger, Settings settings = {}) const {
        if (inputs_.empty()) {
            throw Error(ErrorKind::invalid_argument, "", "merging needs a base");
        }
        return merge_batches(merger, inputs_.front(), {inputs_.begin() + 1, inputs_.end()}, options_.merge,
                             std::move(settings));
    }

private:
    struct Progress {
        std::mutex mutex;
        std::uint64_t done = 0;
        std::uint64_t total = 0;
    };

    /// With the markers, still untyped, so that a file of no lines counts as having them.
    [[nodiscard]] std::shared_ptr<arrow::Schema> known_columns() const {
        arrow::FieldVector fields = common_schema(inputs_)->fields();
        for (const DeletedWhen& marker : options_.merge.deleted_when) {
            const bool is_nested = marker.column.find('.') != std::string::npos;
            if (!is_nested && detail::columnar::find_field(fields, marker.column) == fields.end()) {
                fields.push_back(arrow::field(marker.column, arrow::null()));
            }
        }
        return arrow::schema(fields);
    }

    [[nodiscard]] RowOptions row_options() const {
        const auto on_progress = [state = progress_, report = options_.progress,
                                  stop = options_.stop](std::uint64_t bytes) {
            if (stop.stop_requested()) {
                throw Error(ErrorKind::cancelled, "", "stopped; nothing was written");
            }
            const std::scoped_lock lock(state->mutex);
            state->done = std::min(state->done + bytes, state->total);
            if (report) {
                report(state->done, state->total);
            }
        };
        return {.like = inputs_.empty() ? nullptr : known_columns(),
                .delimiter = options_.delimiter,
                .needs_same_fields = options_.merge.partial && !inputs_.empty(),
                .threads = options_.merge.threads,
                .on_progress = on_progress};
    }

    FileMergeOptions options_;
    std::vector<BatchStream> inputs_;
    std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
};

}  // namespace dredge
