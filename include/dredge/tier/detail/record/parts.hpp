#pragma once

#include <dredge/tier/detail/mark.hpp>

#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The files of a volume's record, of which every site has a whole copy. docs/tier.md lists their rows.
namespace dredge::tier::detail {

inline constexpr std::string_view record_prefix = "record-";
/// An empty file of this name and an object's says that the object went when the record could not be extended.
inline constexpr std::string_view gone_prefix = "record-gone-";

/// A part ends with the first change that brings it to this size.
inline constexpr std::size_t full_part_bytes = 2 << 20;
inline constexpr std::uint64_t max_part_bytes = 16 << 20;

struct PartId {
    static PartId after(const RecordEnd& end) { return {end.chain, end.parts}; }

    /// Nothing if this is not the name of a part.
    static std::optional<PartId> parse(std::string_view name) {
        const auto pieces = dredge::detail::split(name, '-');
        if (pieces.size() != 3) {
            return std::nullopt;
        }
        const PartId id{dredge::detail::parse_integer<std::int64_t>(pieces[1]).value_or(0),
                        dredge::detail::parse_integer<std::int64_t>(pieces[2]).value_or(0)};
        return id.name() == name ? std::optional(id) : std::nullopt;
    }

    [[nodiscard]] std::string name() const {
        return std::string(record_prefix) + dredge::detail::zero_padded(chain, 15) + "-" +
               dredge::detail::zero_padded(number, 8);
    }

    auto operator<=>(const PartId&) const = default;

    std::int64_t chain = 0;
    std::int64_t number = 0;
};

/// The record's files that the volume `id` has at a site.
std::vector<FileInfo> list_record(const auto& site, std::string_view id) {
    std::vector<FileInfo> files = list_folder(site.fs, join_path(site.path, id), record_prefix);
    std::erase_if(files, [](const FileInfo& file) {
        return file.kind != FileKind::file || !(PartId::parse(file.name) || file.name.starts_with(gone_prefix));
    });
    return files;
}

/// It ties a part to its volume, its name and the part before it.
inline std::string part_heading(std::string_view id, const RecordEnd& before) {
    return "part " + join_path(id, PartId::after(before).name()) + " after " + std::to_string(before.last_checksum) +
           "\n";
}

inline std::string make_part(std::string_view id, const RecordEnd& before, std::string_view rows) {
    return with_checksum(format_line() + part_heading(id, before) + std::string(rows));
}

struct Part {
    /// Reads the one that follows `before`. Throws `corrupt` if the file is anything else.
    static Part read(const auto& site, std::string_view id, const RecordEnd& before) {
        Part part{.path = path_at(site, id, PartId::after(before).name())};
        part.text = site.fs.read(part.path, {.offset = 0, .length = max_part_bytes});
        if (!has_checksum(part.text)) {
            throw Error(ErrorKind::corrupt, part.path, "this part of the record does not match its checksum");
        }
        std::string_view rest = part.text;
        require_known_format(take_numbered_line(rest, format_heading), part.path);
        if (!dredge::detail::take_prefix(rest, part_heading(id, before))) {
            throw Error(ErrorKind::corrupt, part.path, "this part of the record does not follow the one before it");
        }
        part.rows_start = part.text.size() - rest.size();
        return part;
    }

    [[nodiscard]] std::string_view rows() const { return without_checksum(std::string_view(text).substr(rows_start)); }

    std::string path;
    std::string text{};
    std::size_t rows_start = 0;
};

template <std::integral Integer>
void append_field(std::string& rows, Integer number) {
    rows += std::to_string(static_cast<std::int64_t>(number));
}

/// The length comes first, so a text may hold any byte.
inline void append_field(std::string& rows, std::string_view text) {
    rows.append(std::to_string(text.size())).append(":").append(text);
}

/// A row is a line: a word, some numbers, and at most one text.
template <class... Fields>
void append_row(std::string& rows, std::string_view kind, const Fields&... fields) {
    rows += kind;
    ((rows += ' ', append_field(rows, fields)), ...);
    rows += '\n';
}

/// Steps through the rows of a part, which must outlive it. Throws `corrupt` if one is malformed.
class RowReader {
public:
    explicit RowReader(const Part& part) : path_(part.path), rest_(part.rows()) {}

    bool next() {
        if (rest_.empty()) {
            return false;
        }
        numbers_.clear();
        text_ = {};
        kind_ = take_word();
        while (dredge::detail::take_prefix(rest_, " ")) {
            take_field();
        }
        require(dredge::detail::take_prefix(rest_, "\n"));
        return true;
    }

    [[nodiscard]] std::string_view kind() const { return kind_; }
    [[nodiscard]] std::string_view text() const { return text_; }

    [[nodiscard]] std::int64_t number(std::size_t position) const {
        require(position < numbers_.size());
        return numbers_[position];
    }

    [[nodiscard]] std::uint64_t size(std::size_t position) const {
        return static_cast<std::uint64_t>(number(position));
    }

    void require(bool holds) const {
        if (!holds) {
            throw Error(ErrorKind::corrupt, path_, "this part of the record has a malformed row");
        }
    }

private:
    std::string_view take_word() {
        return dredge::detail::take_while(rest_,
                                          [](char letter) { return letter != ' ' && letter != '\n' && letter != ':'; });
    }

    void take_field() {
        const std::optional<std::int64_t> number = dredge::detail::parse_integer<std::int64_t>(take_word());
        require(number.has_value());
        if (!dredge::detail::take_prefix(rest_, ":")) {
            numbers_.push_back(number.value_or(0));
            return;
        }
        const auto length = static_cast<std::size_t>(number.value_or(0));
        require(length <= rest_.size());
        text_ = rest_.substr(0, length);
        rest_.remove_prefix(length);
    }

    std::string_view path_;
    std::string_view rest_;
    std::string_view kind_;
    std::vector<std::int64_t> numbers_;
    std::string_view text_;
};

}  // namespace dredge::tier::detail
