#pragma once

#include <dredge/delta/detail/actions/action_batch.hpp>
#include <dredge/delta/detail/actions/json_lines.hpp>
#include <dredge/fs/any.hpp>

#include <simdjson.h>

#include <optional>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

/// The member `name` of a JSON object. Nothing if it is absent or null.
inline std::optional<simdjson::dom::element> member(simdjson::dom::element object, std::string_view name) {
    simdjson::dom::element value;
    if (object.at_key(name).get(value) != simdjson::SUCCESS || value.is_null()) {
        return std::nullopt;
    }
    return value;
}

/// A typed member. Throws simdjson's error if it is there with another type.
template <class T>
std::optional<T> member_as(simdjson::dom::element object, std::string_view name) {
    const auto value = member(object, name);
    return value ? std::optional<T>(value->get<T>().value()) : std::nullopt;
}

/// Adds actions in their JSON form to a batch. Unknown actions and fields are ignored.
class JsonActionReader {
public:
    explicit JsonActionReader(ActionBatch& batch, bool reads_details = false)
        : batch_(&batch), reads_details_(reads_details) {}

    void operator()(std::uint32_t row, std::string_view line, simdjson::dom::element element) const {
        const simdjson::dom::object actions = element;
        for (const auto [name, action] : actions) {
            if (action.is_null()) {
                continue;
            }
            if (name == "add") {
                read_file_action(action, FileRole::add, row);
            } else if (name == "remove") {
                read_file_action(action, FileRole::remove, row);
            } else if (name == "cdc") {
                read_file_action(action, FileRole::change_data, row);
            } else {
                read_other(name, action, line);
            }
        }
    }

private:
    using Element = simdjson::dom::element;

    template <class T>
    [[nodiscard]] T required(Element action, std::string_view name) const {
        const auto value = member_as<T>(action, name);
        if (!value) {
            batch_->fail("an action lacks its " + in_quotes(name));
        }
        return *value;
    }

    static std::optional<Time> time_member(Element action, std::string_view name) {
        const auto milliseconds = member_as<std::int64_t>(action, name);
        return milliseconds ? std::optional(Time{Duration{*milliseconds}}) : std::nullopt;
    }

    static std::vector<std::string> text_list(Element action, std::string_view name) {
        std::vector<std::string> items;
        if (const auto list = member_as<simdjson::dom::array>(action, name)) {
            for (const Element item : *list) {
                items.emplace_back(item.get_string().value());
            }
        }
        return items;
    }

    void read_file_action(Element action, FileRole role, std::uint32_t row) const {
        FileAction file;
        file.row = row;
        file.role = role;
        file.path = batch_->text.keep(required<std::string_view>(action, "path"));
        file.bytes =
            static_cast<std::uint64_t>(std::max<std::int64_t>(0, member_as<std::int64_t>(action, "size").value_or(0)));
        file.modified =
            time_member(action, role == FileRole::remove ? "deletionTimestamp" : "modificationTime").value_or(Time{});
        if (const auto vector = member(action, "deletionVector")) {
            file.deletion_vector = batch_->keep_vector(required<std::string_view>(*vector, "storageType"),
                                                       required<std::string_view>(*vector, "pathOrInlineDv"),
                                                       member_as<std::int64_t>(*vector, "offset"),
                                                       member_as<std::int64_t>(*vector, "cardinality").value_or(0));
        }
        batch_->files.push_back(file);
        if (reads_details_ && role == FileRole::add) {
            batch_->details.resize(std::max<std::size_t>(batch_->details.size(), std::size_t{row} + 1));
            batch_->details[row] = read_details(action);
        }
    }

    [[nodiscard]] FileDetails read_details(Element add) const {
        FileDetails details;
        const simdjson::dom::object fields = add;
        for (const auto [name, value] : fields) {
            if (value.is_null()) {
                continue;
            }
            if (name == "partitionValues" || name == "tags") {
                (name == "tags" ? details.tags : details.partition_values) = read_entries(value);
            } else if (name == "stats" || name == "clusteringProvider") {
                (name == "stats" ? details.stats : details.clustering_provider) = keep_text(value);
            } else if (name == "baseRowId" || name == "defaultRowCommitVersion") {
                (name == "baseRowId" ? details.base_row_id : details.default_row_commit_version) =
                    value.get_int64().value();
            } else if (name == "deletionVector") {
                details.vector_bytes = member_as<std::int64_t>(value, "sizeInBytes").value_or(0);
            }
        }
        return details;
    }

    [[nodiscard]] TextEntries read_entries(simdjson::dom::object object) const {
        auto& blocks = batch_->entries;
        const std::size_t count = object.size();
        if (count == 0) {
            return {};
        }
        if (blocks.empty() || blocks.front().capacity() - blocks.front().size() < count) {
            blocks.emplace_front().reserve(count + std::min<std::size_t>(batch_->files.size(), 1024));
        }
        std::vector<TextEntry>& entries = blocks.front();
        for (const auto [key, value] : object) {
            if (entries.size() == entries.capacity()) {
                batch_->fail("a map has more entries than can be counted");
            }
            entries.push_back(
                {batch_->text.keep(key), value.is_null() ? std::nullopt : std::optional(keep_text(value))});
        }
        return std::span(entries).last(count);
    }

    /// Some writers leave a number or an object bare where text belongs.
    [[nodiscard]] std::string_view keep_text(Element value) const {
        return value.is_string() ? batch_->text.keep(value.get_string().value())
                                 : batch_->text.keep(simdjson::minify(value));
    }

    void read_commit_info(Element info) const {
        batch_->in_commit_timestamp = time_member(info, "inCommitTimestamp");
        if (!reads_details_) {
            return;
        }
        // Its fields may be anything at all.
        const auto text = [&](std::string_view name) {
            const std::optional<Element> value = member(info, name);
            return std::string(value && value->is_string() ? value->get_string().value() : "");
        };
        batch_->engine = text("engineInfo").empty() ? text("clientVersion") : text("engineInfo");
        batch_->transaction_id = text("txnId");
    }

    void read_other(std::string_view name, Element action, std::string_view line) const {
        TableActions& table = batch_->table;
        if (name == "commitInfo") {
            read_commit_info(action);
        } else if (name == "protocol") {
            table.protocol = {read_protocol(action), std::string(line)};
        } else if (name == "metaData") {
            table.metadata = {read_metadata(action), std::string(line)};
        } else if (name == "txn") {
            const std::string application(required<std::string_view>(action, "appId"));
            table.transactions[application] = {time_member(action, "lastUpdated"), std::string(line)};
        } else if (name == "domainMetadata") {
            const std::string domain(required<std::string_view>(action, "domain"));
            table.domains[domain] = {member_as<bool>(action, "removed").value_or(false), std::string(line)};
        } else if (name == "sidecar") {
            // Sidecars always lie in the table's own folder, whatever the rest of the path says.
            const std::string path = percent_decode(required<std::string_view>(action, "path"));
            batch_->sidecars.emplace_back(base_name(path));
        } else if (name == "checkpointMetadata") {
            batch_->checkpoint_version = required<std::int64_t>(action, "version");
        } else if (name.size() == 3 && member(action, "path") && member(action, "modificationTime")) {
            // Passed over as an unknown action, its file would look like an orphan.
            batch_->fail("the action " + in_quotes(name) + " is an 'add' whose name is damaged");
        }
    }

    [[nodiscard]] Protocol read_protocol(Element action) const {
        return {.min_reader_version = required<std::int64_t>(action, "minReaderVersion"),
                .min_writer_version = required<std::int64_t>(action, "minWriterVersion"),
                .reader_features = text_list(action, "readerFeatures"),
                .writer_features = text_list(action, "writerFeatures")};
    }

    static Metadata read_metadata(Element action) {
        const auto text = [&](std::string_view name) {
            return std::string(member_as<std::string_view>(action, name).value_or(""));
        };
        Metadata metadata{text("id"), text("name"), text("schemaString"), text_list(action, "partitionColumns")};
        if (const auto properties = member_as<simdjson::dom::object>(action, "configuration")) {
            for (const auto [key, value] : *properties) {
                if (!value.is_null()) {
                    metadata.properties.emplace(
                        key, value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value));
                }
            }
        }
        return metadata;
    }

    ActionBatch* batch_;
    bool reads_details_;
};

/// Of a commit or a JSON checkpoint.
inline ActionBatch parse_json_actions(std::string_view content, std::string_view path, bool reads_details = false) {
    ActionBatch batch;
    batch.source = path;
    if (for_each_json_line(content, path, JsonActionReader(batch, reads_details)) == 0) {
        batch.fail("the file is empty");
    }
    return batch;
}

inline constexpr std::uint64_t json_piece_bytes = 8U << 20U;

/// The same, holding only a piece of the file at a time. `listed_bytes` lets it refuse a huge file unread.
inline ActionBatch read_json_actions(const AnyFs& fs, std::string_view path, std::uint64_t listed_bytes,
                                     bool reads_details = false) {
    constexpr std::uint64_t most_bytes = std::uint64_t{1} << 32U;
    ActionBatch batch;
    batch.source = path;
    JsonLines lines(path);
    const JsonActionReader reader(batch, reads_details);
    for (std::uint64_t offset = 0, received = json_piece_bytes; received == json_piece_bytes; offset += received) {
        if (std::max(listed_bytes, offset) > most_bytes) {
            throw Error(ErrorKind::limit_exceeded, path,
                        "the file is larger than the limit of " + counted(most_bytes, "byte"));
        }
        const std::string piece = fs.read(path, {.offset = offset, .length = json_piece_bytes});
        received = piece.size();
        lines.feed(piece, received != json_piece_bytes, reader);
    }
    if (lines.visited() == 0) {
        batch.fail("the file is empty");
    }
    return batch;
}

}  // namespace dredge::delta::detail
