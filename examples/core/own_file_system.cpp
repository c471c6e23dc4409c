// A file system policy of your own: a wrapper that records what is deleted, checked by the law suite.
#include <dredge/fs/memory.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include <iostream>
#include <memory>
#include <mutex>

namespace {

/// Copies share the record, as a policy's copies must, and any thread may call it.
struct Audit {
    std::mutex mutex;
    std::vector<std::string> deleted;
};

template <dredge::FileSystem Fs>
struct Audited : Fs {
    std::shared_ptr<Audit> audit = std::make_shared<Audit>();

    std::vector<dredge::Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        std::vector<dredge::Removal> results = Fs::remove(root, paths);
        const std::scoped_lock lock(audit->mutex);
        for (std::size_t i = 0; i < paths.size(); ++i) {
            if (results[i].outcome == dredge::Removal::Outcome::removed) {
                audit->deleted.push_back(dredge::join_path(root, paths[i]));
            }
        }
        return results;
    }
};

}  // namespace

int main() {
    const Audited<dredge::MemoryFs> fs;
    const dredge::testing::Violations broken = dredge::testing::check_file_system_laws(fs, "scratch");
    for (const std::string& law : broken) {
        std::cerr << "broken: " << law << '\n';
    }
    std::cout << "The law suite deleted " << fs.audit->deleted.size() << " files.\n";
    return broken.empty() && !fs.audit->deleted.empty() ? 0 : 1;
}
