#pragma once

#include <dredge/codec/detail/decompress.hpp>
#include <dredge/codec/detail/json_document.hpp>
#include <dredge/trace/detail/avro_schemas.hpp>
#include <dredge/trace/detail/avro_search.hpp>
#include <dredge/trace/detail/parquet_search.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace dredge::trace::detail {

inline constexpr std::uint64_t most_held_bytes = std::uint64_t{1} << 30U;

/// Examines a file of any kind that Dredge can read, which it tells by the first bytes. Any thread may use it.
class FileSearch {
public:
    /// `probe` must outlive it. `root` is the table's folder.
    FileSearch(const AnyFs& fs, const Probe& probe, std::string_view root)
        : probe_(&probe), layout_(fs, probe.query()), root_(split_uri(root).path) {}

    [[nodiscard]] const Probe& probe() const { return *probe_; }
    [[nodiscard]] const AvroSchemas& schemas() const { return schemas_; }
    /// The part of the table's location that every spelling of it has.
    [[nodiscard]] const std::string& root() const { return root_; }

    /// Throws if the file cannot be read.
    [[nodiscard]] Hits in_file(const AnyFs& fs, const std::string& path, std::uint64_t bytes,
                               const FileShape& shape) const {
        if (bytes == 0) {
            return {};
        }
        constexpr std::uint64_t head_bytes = 64U << 10U;
        std::string head = path.ends_with(".parquet") && !shape.is_foreign ? "PAR1" : fs.read(path, {0, head_bytes});
        if (head.starts_with("PAR1")) {
            return ParquetSearch(rewrite::detail::StoredFile(fs, path, bytes, bytes <= head_bytes), *probe_, layout_,
                                 shape)
                .run();
        }
        if (head.starts_with(std::string_view("crc\0", 4))) {
            return {};  // Hadoop's checksums.
        }
        const bool is_packed =
            head.starts_with("Obj\x01") || head.starts_with("\x1F\x8B") || head.starts_with("\x28\xB5\x2F\xFD");
        if (head.size() < head_bytes || is_packed || shape.is_metadata) {
            return in_content(head.size() < head_bytes ? std::move(head) : read_file(fs, path, most_held_bytes), path,
                              shape, true);
        }
        return in_long_text(fs, path);
    }

    [[nodiscard]] Hits in_parquet(std::string content, const std::string& path, const FileShape& shape) const {
        return ParquetSearch(rewrite::detail::StoredFile(path, std::move(content)), *probe_, layout_, shape).run();
    }

private:
    static bool is_text(std::string_view bytes) {
        return std::ranges::none_of(bytes, [](unsigned char byte) { return byte < '\t' && byte != 1; });
    }

    [[nodiscard]] Hits in_content(std::string content, const std::string& path, const FileShape& shape,
                                  bool may_be_packed) const {
        if (content.starts_with("PAR1")) {
            return in_parquet(std::move(content), path, shape);
        }
        if (content.starts_with("Obj\x01")) {
            const avro::Container container(content, path);
            const auto schema = schemas_.parse(container.schema_json(), path);
            AvroSearch search(*probe_, shape, root_);
            container.for_each_record([&](avro::Cursor& cursor) { search.add_record(cursor, schema->root()); });
            return std::move(search).finish();
        }
        if (const bool is_gzip = content.starts_with("\x1F\x8B");
            may_be_packed && (is_gzip || content.starts_with("\x28\xB5\x2F\xFD"))) {
            Decompressor decompressor(path, most_held_bytes);
            return in_content(std::string(is_gzip ? decompressor.gzip(content) : decompressor.zstandard(content)), path,
                              shape, false);
        }
        // Puffin has vectors and sketches, and a footer in JSON.
        if (shape.is_metadata || content.starts_with("PFA1")) {
            return in_metadata(content, path);
        }
        TextSearch search(probe_->needles(), TextSearch::Numbers::anywhere);
        search.feed(content);
        return text_hits(search, is_text(content), probe_->needles().are_ascii() || as_utf8(content) == content);
    }

    [[nodiscard]] Hits in_metadata(const std::string& content, const std::string& path) const {
        Hits hits;
        std::optional<Error> is_not_json;
        contain(is_not_json, path,
                [&] { hits.is_in_text = probe_->is_in_json(parse_json_document(content, path, "the file"), root_); });
        if (is_not_json) {
            for (const std::string_view line : split(content, '\n')) {
                hits.is_in_text =
                    hits.is_in_text ||
                    probe_->is_in_member(line.substr(0, std::min<std::size_t>(line.find('='), 100)), line, root_);
            }
            const bool is_known = is_text(content) || content.starts_with("PFA1");
            hits.doubt = is_known ? "" : unknown_format;
        }
        return hits;
    }

    [[nodiscard]] Hits in_long_text(const AnyFs& fs, const std::string& path) const {
        constexpr std::uint64_t window_bytes = 8U << 20U;
        // An escaped letter takes up to five bytes.
        const std::uint64_t overlap = (5 * probe_->needles().longest()) + 2;
        TextSearch search(probe_->needles(), TextSearch::Numbers::anywhere);
        bool is_all_text = true;
        bool is_utf8 = true;
        for (std::uint64_t offset = 0; is_all_text; offset += window_bytes) {
            require_not_stopped();
            const std::uint64_t lead = std::min<std::uint64_t>(offset, 2);
            const std::string window = fs.read(path, {offset - lead, lead + window_bytes + overlap});
            search.feed(window, lead, lead + window_bytes);
            is_all_text = is_text(window);
            // Its first and last lines may be cut inside a character.
            std::string_view lines = std::string_view(window).substr(0, window.rfind('\n'));
            take_while(lines, [&](char letter) { return offset != 0 && letter != '\n'; });
            is_utf8 = is_utf8 && (probe_->needles().are_ascii() || as_utf8(lines) == lines);
            if (window.size() <= lead + window_bytes) {
                break;
            }
        }
        return text_hits(search, is_all_text, is_utf8);
    }

    [[nodiscard]] Hits text_hits(const TextSearch& search, bool is_all_text, bool is_spelt_alike) const {
        Hits hits{.count = search.occurrences()};
        if (!is_all_text) {
            hits.doubt = unknown_format;
        } else if (!probe_->needles().cover_text()) {
            hits.doubt = "it is text, in which only equal text and whole numbers can be searched for";
        } else if (!is_spelt_alike) {
            hits.doubt = "it is not UTF-8, so it may spell the value otherwise";
        }
        return hits;
    }

    static constexpr const char* unknown_format =
        "Dredge reads Parquet, Avro and text, plain or in gzip or zstd, and this is none of them";

    const Probe* probe_;
    SearchLayout layout_;
    std::string root_;
    AvroSchemas schemas_;
};

}  // namespace dredge::trace::detail
