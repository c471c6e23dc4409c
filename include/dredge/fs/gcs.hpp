#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/fs/detail/gcs/copy.hpp>
#include <dredge/fs/detail/gcs/deletes.hpp>
#include <dredge/fs/detail/gcs/reading.hpp>
#include <dredge/fs/detail/gcs/writer.hpp>
#include <dredge/fs/detail/object/batches.hpp>
#include <dredge/fs/detail/object/key_ranges.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/gcs_options.hpp>
#include <dredge/fs/stores.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// Google Cloud Storage, through its JSON API. Paths are "gs://bucket/name". A file's time is when its object was
/// created.
class GcsFs {
public:
    explicit GcsFs(const GcsOptions& options = {})
        : gcs_(std::make_shared<detail::GcsConnection>(options)), piece_bytes_(options.piece_bytes) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        detail::ChildListing(folder, from).run(std::bind_front(detail::list_gcs_page, object(folder)), std::ref(visit));
    }

    void list_tree(std::string_view folder, const TreeVisitor& visit) const {
        detail::RangeListing(
            folder, std::bind_front(detail::list_gcs_page, object(folder)), [] { return true; }, visit)
            .run();
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const auto found = object(path).description();
        if (!found) {
            return std::nullopt;
        }
        return detail::gcs_file_info(detail::parent_path(path), std::string(detail::base_name(path)), *found);
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        return detail::read_gcs_object(object(path), range).content;
    }

    [[nodiscard]] TaggedFile read_tagged(std::string_view path) const {
        return detail::read_gcs_object(object(path), {});
    }

    [[nodiscard]] detail::GcsWriter create(std::string_view path, WriteMode mode) const {
        return {object(path), {.is_absent = mode == WriteMode::if_absent}, piece_bytes_};
    }

    [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content, std::string_view tag) const {
        detail::GcsWriter file(object(path), {.tag = std::string(tag)}, piece_bytes_);
        file.write(content);
        file.commit();
        return file.generation();
    }

    /// Copies on the server and then deletes, so the file gets a new modification time.
    void move(std::string_view root, std::string_view from, std::string_view to) const {
        detail::require_inside(root, from);
        detail::require_inside(root, to);
        const detail::GcsObject source = object(root).below(from);
        const auto original = source.description();
        if (!original) {
            detail::throw_no_such_file(source.path());
        }
        detail::copy_gcs_object(source, *original, object(root).below(to));
        const auto finishing = detail::StopScope::finishing();
        detail::require_original_gone(detail::delete_gcs_object(source, detail::text_in(*original, "generation")),
                                      source.path());
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        return detail::remove_in_batches(paths, traits().delete_batch,
                                         [&] { return detail::GcsDeleteBatch(object(root)); });
    }

    [[nodiscard]] static StoreTraits traits() { return detail::object_store_traits(detail::gcs_batch_objects); }

    [[nodiscard]] std::string why_not_freed(std::string_view root) const {
        using detail::member_in;
        const nlohmann::json settings = object(root).bucket_settings();
        const std::string bucket = "The bucket " + detail::in_quotes(object(root).bucket);
        if (settings.is_null()) {
            return bucket +
                   " did not say whether it has soft delete. If so, deleted files take space until that period ends.";
        }
        if (member_in(member_in(settings, "versioning"), "enabled") == true) {
            return bucket +
                   " is versioned, so deleted files take space until a lifecycle rule deletes noncurrent versions.";
        }
        const std::string seconds =
            detail::text_in(member_in(settings, "softDeletePolicy"), "retentionDurationSeconds");
        const std::chrono::seconds period{detail::parse_integer<std::int32_t>(seconds).value_or(0)};
        return period.count() == 0
                   ? ""
                   : bucket + " has soft delete, so deleted files take space for " + format_duration(period) + " more.";
    }

private:
    [[nodiscard]] detail::GcsObject object(std::string_view path) const { return {gcs_, path}; }

    std::shared_ptr<detail::GcsConnection> gcs_;
    std::size_t piece_bytes_;
};

/// Lets `stores` open "gs://" and "gcs://" URLs.
inline void add_gcs(Stores& stores, const GcsOptions& options = {}) {
    stores.add({.schemes = detail::gcs_store.all_schemes(),
                .open = detail::sharing_clients([options](const StoreProperties& properties) {
                    return AnyFs(GcsFs(gcs_options_from(properties, options)));
                })});
}

}  // namespace dredge
