#pragma once

#include <dredge/fs/posix.hpp>
#include <dredge/tier/detail/volume_mark.hpp>

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

// The local folder in which a volume is about to be made or recovered.
namespace dredge::tier::detail {

inline constexpr std::array<std::string_view, 5> index_files{"index.db", "index.db-wal", "index.db-shm",
                                                             "index.db-reserve", "index.lock"};
/// Beside this, and without a volume's mark, an index is only what a killed recovery left.
inline constexpr std::string_view recovering_mark = "dredge-recovering";

inline void remove_index(const std::string& folder) { std::ignore = PosixFs::remove(folder, index_files); }

enum class Leftovers { none, of_a_recovery };

inline void require_empty_folder(const std::string& folder, Leftovers allowed) {
    require_no_volume(PosixFs{}, folder);
    const bool was_recovering =
        allowed == Leftovers::of_a_recovery && PosixFs::stat(join_path(folder, recovering_mark));
    for (const FileInfo& entry : list_folder(PosixFs{}, folder)) {
        const bool is_leftover = entry.name == recovering_mark || std::ranges::count(index_files, entry.name) != 0;
        if (entry.name != "lost+found" && !(was_recovering && is_leftover)) {
            throw Error(ErrorKind::refused, folder, "the folder holds other files; a new volume needs an empty one");
        }
    }
}

/// Holds an empty folder for one recovery. Unless that ends in a volume, the folder is empty again afterwards.
class RecoveryFolder {
public:
    explicit RecoveryFolder(std::string folder) : folder_(std::move(folder)) {
        require_empty_folder(folder_, Leftovers::of_a_recovery);
        held_ = dredge::detail::make_folders(folder_);
        if (::flock(held_.get(), LOCK_EX | LOCK_NB) != 0) {
            throw Error(ErrorKind::conflict, folder_, "another recovery into this folder is running");
        }
        require_empty_folder(folder_, Leftovers::of_a_recovery);
        write_file(PosixFs{}, join_path(folder_, recovering_mark), "");
        remove_index(folder_);
    }

    RecoveryFolder(const RecoveryFolder&) = delete;
    RecoveryFolder& operator=(const RecoveryFolder&) = delete;

    ~RecoveryFolder() {
        if (::faccessat(held_.get(), std::string(dredge::detail::volume_mark).c_str(), F_OK, 0) != 0) {
            remove_index(folder_);
        }
        std::ignore = PosixFs::remove(folder_, {&recovering_mark, 1});
    }

private:
    std::string folder_;
    dredge::detail::Descriptor held_;
};

}  // namespace dredge::tier::detail
