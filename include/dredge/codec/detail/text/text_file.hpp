#pragma once

#include <dredge/codec/detail/arrow_io.hpp>

#include <arrow/util/utf8.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace dredge::detail {

/// A UTF-8 file, read from its start in blocks. A copy reads on by itself.
class TextFile {
public:
    template <ReadableFileSystem Fs>
    TextFile(const Fs& fs, std::string_view path)
        : path_(path), read_([fs, name = std::string(path)](ByteRange range) { return fs.read(name, range); }) {}

    [[nodiscard]] const std::string& path() const { return path_; }
    /// What has been read and not taken. The file's last line has an end, whether or not it was stored.
    [[nodiscard]] std::string_view pending() const { return std::string_view(text_).substr(taken_); }
    /// `on_read` is told the size of each block, if it is set.
    void report_to(std::function<void(std::uint64_t)> on_read) { on_read_ = std::move(on_read); }

    /// Adds to what is pending, or gives false at the end of the file.
    bool read_more() {
        constexpr std::size_t block_bytes = std::size_t{4} << 20U;
        constexpr std::size_t longest_row_bytes = std::size_t{256} << 20U;
        if (has_ended_) {
            return false;
        }
        text_.erase(0, std::exchange(taken_, 0));
        if (text_.size() > longest_row_bytes) {
            throw Error(ErrorKind::limit_exceeded, path_, "a row is longer than 256 MiB; is a quote left open?");
        }
        const std::size_t wanted = std::max(block_bytes, text_.size());
        const std::string block = read_({offset_, wanted});
        if (on_read_) {
            on_read_(block.size());
        }
        text_ += block;
        taken_ = offset_ == 0 && text_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
        offset_ += block.size();
        has_ended_ = block.size() < wanted;
        text_ += has_ended_ ? "\n" : "";
        return true;
    }

    /// The result lasts until more is read. Throws unless it is UTF-8.
    std::string_view take(std::size_t bytes) {
        arrow::util::InitializeUTF8();
        if (!arrow::util::ValidateUTF8(pending().substr(0, bytes))) {
            throw Error(ErrorKind::invalid_argument, path_, "the text is not UTF-8; save it as that");
        }
        return std::string_view(text_).substr(std::exchange(taken_, taken_ + bytes), bytes);
    }

private:
    std::string path_;
    std::function<std::string(ByteRange)> read_;
    std::string text_;
    std::size_t taken_ = 0;
    std::uint64_t offset_ = 0;
    std::function<void(std::uint64_t)> on_read_;
    bool has_ended_ = false;
};

}  // namespace dredge::detail
