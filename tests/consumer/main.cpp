// A user's program: it cleans a Delta log and merges two records.

#include <dredge/core.hpp>
#include <dredge/delta/log_cleanup.hpp>
#include <dredge/fs.hpp>
#include <dredge/merge.hpp>
#include <dredge/testing.hpp>

namespace {

struct Fruit {
    BOOST_HANA_DEFINE_STRUCT(Fruit, (std::int64_t, ts), (double, price));
};

}  // namespace

int main() {
    const dredge::MemoryFs fs;
    const std::string log = "t/_delta_log/0000000000000000000";
    for (const char* name : {"0.json", "1.checkpoint.a.json", "1.json"}) {
        fs.put(log + name, R"({"checkpointMetadata":{}} {"protocol":{}} {"metaData":{}})", dredge::Time{});
    }
    const std::size_t deleted =
        dredge::delta::cleanup_expired_logs(fs, dredge::SystemClock{}, "t", std::chrono::days{30});

    constexpr dredge::Merger<dredge::EventTime<"ts">> merger;
    const std::optional<Fruit> current = merger.merge(Fruit{2, 1.5}, Fruit{1, 9.0});
    return deleted == 1 && current->ts == 2 ? 0 : 1;
}
