#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/fs/detail/uri.hpp>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Whether a table is its own, and not a second view of files that another system manages. Such a
// view lags behind its source, so the source's newest files look like orphans to it.
namespace dredge::detail {

/// A refusal that a sweep takes as its reason to skip the table.
class NotOurs : public Error {
public:
    NotOurs(std::string_view root, const std::string& evidence)
        : Error(ErrorKind::refused, root, evidence + "; maintain it with the system that owns it") {}
};

/// XTable records each sync under one of these keys, in the view that it writes.
inline constexpr std::array<std::string_view, 2> xtable_keys{"XTABLE_METADATA", "ONETABLE_METADATA"};
/// UniForm records in each of its views the Delta version that it shows.
inline constexpr std::string_view uniform_key = "delta-version";

/// Why a table with these properties is a second view; empty if they do not say so.
template <class Properties>
std::string xtable_evidence(const Properties& properties) {
    for (const std::string_view key : xtable_keys) {
        if (properties.contains(key)) {
            return "its metadata carries " + std::string(key) + ", so it is XTable's view of another table's files";
        }
    }
    return {};
}

/// As in "the Paimon table '/lake/orders'".
inline std::string root_named(RootKind kind, std::string_view root) {
    const auto noun = [&]() -> std::string {
        switch (kind) {
            case RootKind::delta: return "Delta table";
            case RootKind::iceberg: return "Iceberg table";
            case RootKind::hudi: return "Hudi table";
            case RootKind::paimon: return "Paimon table";
            case RootKind::lance: return "Lance table";
            case RootKind::property_store: return "property store";
            default: return std::string(to_string(kind));
        }
    };
    return "the " + noun() + " " + in_quotes(root);
}

/// Which of `kinds` have their root at `folder`. It costs one request for each, and lists no data.
template <FileSystem Fs>
std::vector<RootKind> probe_root(const Fs& fs, std::string_view folder, std::span<const RootKind> kinds,
                                 std::size_t threads) {
    std::vector<char> is_there(kinds.size());
    // Requests to a disk are over before a thread has started.
    parallel_waits(kinds.size(), scheme_of(folder).empty() ? 1 : threads, [&](std::size_t i) {
        is_there[i] = bears_mark(fs, folder, *std::ranges::find(root_marks, kinds[i], &RootMark::kind)) ? 1 : 0;
    });
    std::vector<RootKind> found;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        if (is_there[i] != 0) {
            found.push_back(kinds[i]);
        }
    }
    return found;
}

/// What a table's own metadata says about whose it is.
struct View {
    std::string root;
    RootKind format;
    /// What shows that another system derived it; empty if nothing does.
    std::string derivation{};
    /// The formats in which its own writers publish it too, at the same root.
    std::vector<RootKind> own_views{};
    /// Where its metadata says that it lies, if that is not `root`.
    std::string recorded_root{};
};

/// The other tables whose root is the view's too, for a job that does not list that folder.
template <FileSystem Fs>
std::vector<RootKind> probe_sharers(const Fs& fs, const View& view, std::size_t threads) {
    std::vector kinds{RootKind::delta, RootKind::iceberg, RootKind::hudi, RootKind::paimon, RootKind::lance};
    std::erase(kinds, view.format);
    return probe_root(fs, view.root, kinds, threads);
}

/// Throws `NotOurs` if one of `kinds`, the roots at the view's own, is not the view's own work.
inline void require_alone(const View& view, std::span<const RootKind> kinds) {
    for (const RootKind kind : kinds) {
        if (kind != view.format && std::ranges::count(view.own_views, kind) == 0) {
            const std::string_view mark = std::ranges::find(root_marks, kind, &RootMark::kind)->name;
            throw NotOurs(view.root, "its folder is shared with " + in_quotes(to_string(kind)) + ", as " +
                                         in_quotes(mark) + " there shows, and another table or store may need any " +
                                         "of its files");
        }
    }
}

/// Throws `NotOurs` if the table says that it is derived, or lies where a known layout puts a second
/// view. Returns a notice for each place at which it was not allowed to look.
template <FileSystem Fs>
[[nodiscard]] std::vector<std::string> require_original(const Fs& fs, const View& view, std::size_t threads) {
    if (!view.derivation.empty()) {
        throw NotOurs(view.root, view.derivation);
    }
    std::vector<std::string> notices;
    const auto refuse_owner_at = [&](std::string_view folder, std::initializer_list<RootKind> kinds,
                                     const std::string& relation) {
        const auto denial = unless_denied([&] {
            if (const auto owners = probe_root(fs, folder, kinds, threads); !owners.empty()) {
                throw NotOurs(view.root, relation + " " + root_named(owners.front(), folder) +
                                             ", so it is a second view of that table's files");
            }
        });
        if (denial) {
            notices.push_back("Access to " + in_quotes(folder) +
                              " is denied, so Dredge could not check that no table there owns this one.");
        }
    };
    const std::string_view name = base_name(without_final_slashes(view.root));
    if (const auto above = folder_above(view.root); above && name == "data") {
        refuse_owner_at(*above, {RootKind::iceberg, RootKind::lance}, "it lies in the data folder of");
    } else if (above && name == "_iceberg") {
        refuse_owner_at(*above, {RootKind::delta}, "it lies in UniForm's folder of");
    }
    // Paimon can publish its Iceberg metadata in a tree of its own.
    if (!view.recorded_root.empty() && same_store(parse_uri(view.recorded_root), parse_uri(view.root))) {
        refuse_owner_at(normal_location(view.recorded_root), {RootKind::paimon}, "its recorded location is");
    }
    return notices;
}

/// Whether the newest commit of the Iceberg or Hudi table at `root` is XTable's or UniForm's.
template <FileSystem Fs>
bool is_second_view(const Fs& fs, std::string_view root, RootKind kind) {
    if (kind != RootKind::iceberg && kind != RootKind::hudi) {
        return false;
    }
    const std::string folder = join_path(root, kind == RootKind::iceberg ? iceberg_mark : hudi_mark);
    std::optional<FileInfo> newest;
    for (FileInfo& file : list_folder(fs, folder)) {
        const bool is_commit = is_iceberg_metadata_name(file.name) || file.name.ends_with("commit");
        if (is_commit && file.kind == FileKind::file && (!newest || file.modified >= newest->modified)) {
            newest = std::move(file);
        }
    }
    const std::string text = newest ? read_file(fs, join_path(folder, newest->name)) : "";
    const auto has_key = [&](std::string_view key) { return text.find(key) != std::string::npos; };
    return has_key(uniform_key) || std::ranges::any_of(xtable_keys, has_key);
}

}  // namespace dredge::detail
