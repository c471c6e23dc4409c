#pragma once

#include <dredge/trace/detail/file_search.hpp>
#include <dredge/trace/report.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::trace::detail {

/// A stored file.
struct Listed {
    std::string path{};  ///< From the table's folder, or whole if it lies outside.
    std::string whole{};
    std::uint64_t bytes = 0;
    /// For a file in the trash, its path before it was moved. Otherwise `path`.
    std::string origin{};
};

/// What a file is to its table.
struct Role : Holding {
    Kind kind = Kind::orphan;
    FileShape shape{};
    /// It is known to hold no value, as a deletion vector does.
    bool is_harmless = false;
};

/// An entry of the metadata that gives a matching row away.
struct Mention {
    Kind kind = Kind::metadata;
    std::string data_path{};  ///< The file that it describes, if it does.
    /// Otherwise it may be another row's, and counts only if that file is gone or has a matching row.
    bool is_certain = true;
};

inline std::optional<Mention> mention_of(Reveal reveal, std::string data_path) {
    if (reveal == Reveal::nothing) {
        return std::nullopt;
    }
    return Mention{reveal == Reveal::partition ? Kind::partition_value : Kind::statistics, std::move(data_path),
                   reveal != Reveal::perhaps_bound};
}

/// What a format tells the tracer of one table. Any thread may call the `const` members.
class Subject {
public:
    Subject() = default;
    Subject(const Subject&) = delete;
    Subject& operator=(const Subject&) = delete;
    virtual ~Subject() = default;

    [[nodiscard]] virtual const Probe& probe() const = 0;

    /// The files that its metadata names, as `Listed::path` spells them; and the folders outside its own that it writes
    /// to.
    [[nodiscard]] virtual std::vector<std::string> named_files() const = 0;
    [[nodiscard]] virtual std::vector<std::string> outside_folders() const { return {}; }

    /// Nothing for a file that is none of the table's, nor of a kind that its writers make.
    [[nodiscard]] virtual std::optional<Role> role_of(const std::string& path) const = 0;

    /// For metadata that has entries for files. Nothing for a file that is searched like any other. It throws if the
    /// file cannot be read.
    [[nodiscard]] virtual std::optional<std::vector<Mention>> read_entries(const Listed& /*file*/) const {
        return std::nullopt;
    }

    /// For data in a format of its own.
    [[nodiscard]] virtual std::optional<Hits> search(const Listed& /*file*/, const FileShape& /*shape*/,
                                                     const FileSearch& /*usual*/) const {
        return std::nullopt;
    }

    /// How many of these rows of a file of the latest version the table still shows.
    [[nodiscard]] virtual std::uint64_t count_live(const Listed& file, const Hits& hits,
                                                   const FileSearch& usual) const = 0;

    /// Adds the refs that hold the files that were found, and whatever else is the format's own to report.
    virtual void complete(Report& /*report*/) const {}
};

}  // namespace dredge::trace::detail
