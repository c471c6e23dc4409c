// Offloads two files into one object, deletes one of them, and lets the compactor reclaim its space.
#include <dredge/fs/posix.hpp>
#include <dredge/tier.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>

namespace {

bool run_in(const std::string& folder) {
    using namespace dredge::tier;
    const dredge::PosixFs fs;
    const ColdTier tier(fs, folder + "/cold");  // Or ColdTier(dredge::S3Fs{}, "s3://bucket/cold").
    const SqliteIndex index(folder + "/volume", {.create = true});
    const auto volume =
        Volume<dredge::PosixFs, ColdTier<dredge::PosixFs>, SqliteIndex>::create(fs, folder + "/volume", tier, index);

    volume.write("keep.txt", 0, "still wanted");
    volume.write("scratch.bin", 0, std::string(100'000, 'x'));
    volume.offload(OffloadRule{});
    volume.remove("scratch.bin");

    const CompactionReceipt receipt = volume.compact();
    std::cout << "freed " << receipt.figures.freed_bytes << " bytes by moving " << receipt.figures.moved_bytes << '\n';
    return receipt.ok() && volume.status().stale_bytes == 0 && volume.read("keep.txt") == "still wanted";
}

}  // namespace

int main() {
    std::string folder = std::filesystem::temp_directory_path() / "dredge-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
        return 1;
    }
    const bool as_described = run_in(folder);
    std::filesystem::remove_all(folder);
    return as_described ? 0 : 1;
}
