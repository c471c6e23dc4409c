#pragma once

#include <dredge/fs/any.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::hudi::detail {

inline constexpr std::uint64_t max_log_bytes = std::uint64_t{16} << 30U;

/// A place in a stretch of a log file, which is fetched a window at a time. Numbers are big-endian. Copies move apart.
///
/// After one read runs past the end, all give zeros and `is_good` is false.
class LogBytes {
public:
    LogBytes() : LogBytes(std::string()) {}

    explicit LogBytes(std::string content)
        : window_(std::make_shared<const std::string>(std::move(content))), view_(*window_), end_(view_.size()) {}

    /// A file that is larger than a window is read sparingly until `split`, since only its headers may be wanted.
    LogBytes(const AnyFs& fs, std::string path, std::uint64_t bytes)
        : file_(std::make_shared<File>(fs, std::move(path), std::min(fs.best_read_bytes(), largest_window))),
          read_ahead_(bytes <= file_->window_bytes ? bytes : header_window),
          end_(bytes) {}

    [[nodiscard]] bool is_good() const { return is_good_; }
    [[nodiscard]] std::uint64_t position() const { return position_; }
    [[nodiscard]] std::uint64_t remaining() const { return end_ - position_; }

    /// Also makes it good again.
    void seek(std::uint64_t position) {
        position_ = std::min(position, end_);
        is_good_ = true;
    }

    /// The view lasts until the next read.
    std::string_view take(std::uint64_t size) {
        is_good_ = is_good_ && size <= remaining();
        if (!is_good_ || size == 0) {
            return {};
        }
        if (position_ < view_start_ || position_ + size > view_start_ + view_.size()) [[unlikely]] {
            fetch(size);
        }
        return {view_.data() + (std::exchange(position_, position_ + size) - view_start_), size};
    }

    std::uint32_t int32() { return static_cast<std::uint32_t>(number(sizeof(std::uint32_t))); }
    std::uint64_t int64() { return number(sizeof(std::uint64_t)); }

    /// Passes over so many bytes, and gives them as a stretch of their own.
    LogBytes split(std::uint64_t size) {
        is_good_ = is_good_ && size <= remaining();
        LogBytes part = *this;
        position_ += is_good_ ? size : 0;
        part.end_ = position_;
        part.read_ahead_ = file_ ? file_->window_bytes : 0;
        if (part.end_ > view_start_ + view_.size()) {
            part.let_go();
        }
        return part;
    }

    /// Frees the window, if it can be fetched again.
    void let_go() {
        if (file_) {
            window_.reset();
            view_ = {};
        }
    }

    /// Moves to the next `text`, or else to the end.
    void find(std::string_view text) {
        while (remaining() >= text.size()) {
            const std::uint64_t start = position_;
            take(text.size());
            const std::string_view rest = view_.substr(start - view_start_, end_ - start);
            if (const std::size_t found = rest.find(text); found != std::string_view::npos) {
                position_ = start + found;
                return;
            }
            position_ = start + rest.size() - text.size() + 1;
        }
        position_ = end_;
    }

private:
    static constexpr std::uint64_t largest_window = 8U << 20U;
    static constexpr std::uint64_t header_window = 32U << 10U;

    struct File {
        AnyFs fs;
        std::string path;
        std::uint64_t window_bytes;
    };

    std::uint64_t number(std::size_t size) {
        std::uint64_t value = 0;
        for (const char byte : take(size)) {
            value = (value << 8U) | static_cast<unsigned char>(byte);
        }
        return value;
    }

    void fetch(std::uint64_t size) {
        if (size > max_log_bytes) {
            throw Error(ErrorKind::limit_exceeded, file_->path, "a block is larger than the limit of 16 GiB");
        }
        let_go();
        const ByteRange range{position_, std::min(std::max(size, read_ahead_), remaining())};
        window_ = std::make_shared<const std::string>(file_->fs.read(file_->path, range));
        if (window_->size() != range.length) {
            throw Error(ErrorKind::corrupt, file_->path, "the file has become shorter since it was listed");
        }
        view_ = *window_;
        view_start_ = position_;
    }

    std::shared_ptr<const File> file_;  ///< Null if the window is all that there is.
    std::shared_ptr<const std::string> window_;
    std::string_view view_;
    std::uint64_t view_start_ = 0;
    std::uint64_t read_ahead_ = 0;
    std::uint64_t position_ = 0;
    std::uint64_t end_ = 0;
    bool is_good_ = true;
};

}  // namespace dredge::hudi::detail
