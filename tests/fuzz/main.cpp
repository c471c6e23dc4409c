// libFuzzer's entry points. DREDGE_FUZZ_TARGET names the parser, and its seeds go into the folder
// DREDGE_FUZZ_CORPUS. Without a target, the program lists them all.
#include <dredge/fs/posix.hpp>

#include "target.hpp"

#include <cstdint>

namespace {

const dredge::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): libFuzzer's names, on its one thread.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    const char* name = std::getenv("DREDGE_FUZZ_TARGET");
    if (name == nullptr || !dredge::fuzz::targets().contains(name)) {
        for (const auto& [known, target] : dredge::fuzz::targets()) {
            std::cout << known << '\n';
        }
        std::exit(name == nullptr ? 0 : 2);
    }
    chosen = &dredge::fuzz::targets().at(name);
    if (const char* corpus = std::getenv("DREDGE_FUZZ_CORPUS")) {
        int count = 0;
        for (const std::string& seed : chosen->seeds()) {
            dredge::write_file(dredge::PosixFs{}, dredge::join_path(corpus, "seed-" + std::to_string(++count)), seed);
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    dredge::fuzz::is_accepted([&] { chosen->run({reinterpret_cast<const char*>(data), size}); });
    return 0;
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
