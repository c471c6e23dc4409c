#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/tier/detail/schema.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

// The text of the mark that a volume keeps at each site of its tier.
namespace dredge::tier::detail {

inline constexpr std::string_view format_heading = "format ";
inline constexpr std::uint64_t max_mark_bytes = 4096;

inline std::string format_line() { return std::string(format_heading) + std::to_string(format_version) + "\n"; }

/// What follows `heading` at the start of `text`, or nothing. Takes the whole line.
inline std::string_view take_line(std::string_view& text, std::string_view heading) {
    std::string_view line = dredge::detail::take_while(text, [](char letter) { return letter != '\n'; });
    dredge::detail::take_prefix(text, "\n");
    return dredge::detail::take_prefix(line, heading) ? dredge::detail::trim(line) : "";
}

/// The same as a number, or 0.
inline std::int64_t take_numbered_line(std::string_view& text, std::string_view heading) {
    return dredge::detail::parse_integer<std::int64_t>(take_line(text, heading)).value_or(0);
}

inline std::string with_checksum(std::string_view text) {
    return std::string(text) + "checksum " + std::to_string(checksum(text)) + "\n";
}

inline std::string_view without_checksum(std::string_view text) { return text.substr(0, text.rfind("checksum ")); }
inline bool has_checksum(std::string_view text) { return text == with_checksum(without_checksum(text)); }

/// Where the volume's record ends. A record is one chain of parts, named by the generation that began it.
struct RecordEnd {
    static RecordEnd read(Sql& sql) {
        if (!has_record_tables(sql)) {
            return {};
        }
        const Sql::Rows row = only_row(sql, "record", "chain, parts, as_of, checksum, bytes");
        return {row.integer(0), row.integer(1), row.time(2), row.size(3), row.size(4)};
    }

    void write(Sql& sql) const {
        sql.run("UPDATE record SET chain = ?, parts = ?, as_of = ?, checksum = ?, bytes = ?", chain, parts, as_of,
                last_checksum, bytes);
    }

    void add_part(std::string_view part) {
        ++parts;
        last_checksum = checksum(part);
        bytes += part.size();
    }

    std::int64_t chain = 0;  ///< 0 if there is no record.
    std::int64_t parts = 0;
    Time as_of{};
    // A mark holds neither of these.
    std::uint64_t last_checksum = 0;
    std::uint64_t bytes = 0;
};

struct Mark {
    /// Nothing if the checksum fails. Throws `unsupported` for a newer format.
    static std::optional<Mark> parse(std::string_view text, std::string_view path) {
        if (!has_checksum(text)) {
            return std::nullopt;
        }
        const std::int64_t format = take_numbered_line(text, format_heading);
        require_known_format(format, path);
        Mark mark;
        mark.generation = take_numbered_line(text, "generation ");
        mark.nonce = take_line(text, "nonce ");
        if (format > 1) {
            mark.site = static_cast<std::size_t>(take_numbered_line(text, "site "));
            mark.end.chain = take_numbered_line(text, "chain ");
            mark.end.parts = take_numbered_line(text, "parts ");
            mark.end.as_of = Time{Duration{take_numbered_line(text, "as_of ")}};
        }
        return mark;
    }

    [[nodiscard]] std::string text() const {
        std::string lines = format_line();
        lines += "generation " + std::to_string(generation) + "\n";
        lines += "nonce " + nonce + "\n";
        lines += "site " + std::to_string(site.value_or(0)) + "\n";
        lines += "chain " + std::to_string(end.chain) + "\n";
        lines += "parts " + std::to_string(end.parts) + "\n";
        lines += "as_of " + std::to_string(end.as_of.time_since_epoch().count()) + "\n";
        return with_checksum(lines);
    }

    [[nodiscard]] bool ends_at(const RecordEnd& other) const {
        return std::tie(end.chain, end.parts, end.as_of) == std::tie(other.chain, other.parts, other.as_of);
    }

    std::int64_t generation = 0;
    std::string nonce{};
    /// The position of the site in its tier. Format 1 has neither this nor a record.
    std::optional<std::size_t> site{};
    RecordEnd end{};
};

/// The path of a file in the folder that the volume `id` has at a site.
inline std::string path_at(const auto& site, std::string_view id, std::string_view name) {
    return join_path(site.path, join_path(id, name));
}

}  // namespace dredge::tier::detail
