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

    /// Adds the base, and then the changes, oldest first. A folder's files are in the order of `read_parts`.
    template <FileSystem Fs>
    FileMerge& add(const Fs& fs, std::string_view path) {
        Parts parts = read_parts(fs, path, row_options());
        if (inputs_.empty() && parts.streams.empty()) {
            throw Error(ErrorKind::invalid_argument, path, "the base is empty, and so has no columns");
        }
        if (inputs_.empty() && parts.streams.size() > 1) {
            parts.streams = {chain_streams(std::string(path), std::move(parts.streams), options_.merge.threads)};
        }
        columns_ = detail::common_fields(parts.streams, columns_);
        inputs_.insert(inputs_.end(), parts.streams.begin(), parts.streams.end());
        paths_.emplace_back(detail::without_final_slashes(path));
        progress_->total += parts.bytes;
        return *this;
    }

    /// Throws `refused` if `output` lies in a folder that was added, where the next merge would take it for a part.
    void require_outside_inputs(std::string_view output) const {
        for (const std::string& path : paths_) {
            if (detail::is_under(output, path)) {
                throw Error(ErrorKind::refused, output,
                            "this lies in the input " + path + ", whose rows it would repeat; write it somewhere else");
            }
        }
    }

    /// The result of `merge_batches` on what was added. It can be read once.
    template <class Policy, class Settings = NoSettings>
    [[nodiscard]] BatchStream rows(Merger<Policy> merger, Settings settings = {}) const {
        if (inputs_.empty()) {
            throw Error(ErrorKind::invalid_argument, "", "merging needs a base");
        }
        return merge_batches(merger, inputs_.front(), {inputs_.begin() + 1, inputs_.end()}, merge_options(),
                             std::move(settings));
    }

private:
    struct Progress {
        std::mutex mutex;
        std::uint64_t done = 0;
        std::uint64_t total = 0;
    };

    /// On a day without changes, whose files are all empty, no input need have the markers.
    [[nodiscard]] MergeOptions merge_options() const {
        MergeOptions options = options_.merge;
        const auto is_excused = [&](const std::string& marker) {
            return inputs_.size() == 1 && paths_.size() > 1 &&
                   !detail::columnar::find_column(*inputs_.front().schema(), marker);
        };
        std::erase_if(options.deleted_when, [&](const DeletedWhen& marker) { return is_excused(marker.column); });
        if (options.deleted_column && is_excused(*options.deleted_column)) {
            options.deleted_column.reset();
        }
        return options;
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
        return {.like = arrow::schema(columns_),
                .keys = options_.merge.key,
                .delimiter = options_.delimiter,
                .marks_absences = options_.merge.partial && !inputs_.empty(),
                .threads = options_.merge.threads,
                .on_progress = on_progress};
    }

    FileMergeOptions options_;
    std::vector<std::string> paths_;
    std::vector<BatchStream> inputs_;
    arrow::FieldVector columns_;  ///< Of all the inputs.
    std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
};

}  // namespace dredge
