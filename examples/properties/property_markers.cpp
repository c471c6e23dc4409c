// A DELETE marker hides a late write until a major compaction removes both.
#include <dredge/properties.hpp>

#include <cstdlib>
#include <filesystem>
#include <iostream>

namespace {

bool run(const std::string& folder) {
    using namespace dredge::properties;
    PropertyStore store{RocksKv(folder)};
    const Record disk{.type = "disk",
                      .entity = "web-1",
                      .key = {{"mount", "/"}},
                      .tags = {{"fs", "xfs"}},
                      .date = dredge::parse_time("2025-03-31")};
    const Query disks{.type = "disk", .entities = {"web-*"}};

    store.insert(disk);
    store.remove(DeleteFilter{.type = "disk", .entity = "web-1", .key = {{"mount", "/"}}});
    store.insert(disk);  // Dated before the marker, so it is hidden.
    const bool hidden = store.query(disks).empty();

    std::cout << store.compact().markers_removed << " marker removed\n";
    store.insert(disk);  // Now any date can be written again.
    return hidden && store.query(disks).size() == 1;
}

}  // namespace

int main() {
    std::string folder = std::filesystem::temp_directory_path() / "dredge-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr) {
        return 1;
    }
    const bool as_described = run(folder);
    std::filesystem::remove_all(folder);
    return as_described ? 0 : 1;
}
