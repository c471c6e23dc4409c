#pragma once

#include <dredge/codec/parts.hpp>
#include <dredge/merge/columnar.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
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
    FileMerge& add(const AnyFs& fs, std::string_view path);

    template <ReadableFileSystem Fs>
    FileMerge& add(const Fs& fs, std::string_view path) {
        return add(AnyFs(fs), path);
    }

    /// The same for rows that come from no file.
    FileMerge& add(const BatchStream& rows);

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

    /// The same by event time if the options name columns to order by, and otherwise by commit time.
    [[nodiscard]] BatchStream rows() const;

private:
    struct Progress {
        std::mutex mutex;
        std::uint64_t done = 0;
        std::uint64_t total = 0;
    };

    [[nodiscard]] MergeOptions merge_options() const;
    [[nodiscard]] RowOptions row_options() const;

    FileMergeOptions options_;
    std::size_t added_ = 0;
    std::vector<std::string> paths_;
    std::vector<BatchStream> inputs_;
    arrow::FieldVector columns_;  ///< Of all the inputs.
    std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
};

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/merge/detail/impl/files.hpp>
#endif
