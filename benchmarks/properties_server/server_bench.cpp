#include <dredge/core/detail/parallel.hpp>
#include <dredge/properties/server.hpp>

#include "workload.hpp"

#include <benchmark/benchmark.h>

#include <random>

namespace dredge::properties::bench {
namespace {

constexpr std::size_t clients = 64;
constexpr std::int64_t served_records = 500'000;
constexpr std::chrono::seconds serving_time{4};

/// Seven queries, two inserts and one delete in ten. Returns the action and its body.
std::pair<std::string, std::string> next_request(std::mt19937& random) {
    const auto entity = static_cast<std::int64_t>(random() % (served_records / records_per_entity));
    const std::string start = R"([{"type":"disk","entity":")" + entity_name(entity) + "\",";
    const auto roll = random() % 10;
    if (roll < 7) {
        return {"query", start + R"("startDate":"2020-01-01T00:00:00Z","endDate":"next_day"}])"};
    }
    if (roll < 9) {
        return {"insert", start + R"("key":{"device":"sd0"},"tags":{"fs":"ext4"}}])"};
    }
    return {"delete", start + R"("key":{"device":"sd1"}}])"};
}

/// The latency of each request in milliseconds.
std::vector<double> run_client(const Server& server, std::size_t seed, std::atomic<int>& errors) {
    using Timer = std::chrono::steady_clock;
    httplib::Client client(server.url());
    client.set_basic_auth("bench", "bench");
    client.set_keep_alive(true);
    client.set_tcp_nodelay(true);
    std::mt19937 random(seed);
    std::vector<double> latencies;
    for (const auto end = Timer::now() + serving_time; Timer::now() < end;) {
        const auto [action, body] = next_request(random);
        const auto started = Timer::now();
        const auto reply = client.Post("/api/v1/properties/" + action, body, "application/json");
        latencies.push_back(std::chrono::duration<double, std::milli>(Timer::now() - started).count());
        errors += reply && reply->status == 200 ? 0 : 1;
    }
    return latencies;
}

/// With an argument of 1, major compactions run back to back throughout. Writes are synced.
void serve_clients(benchmark::State& state) {
    const test::ScratchFolder folder;
    Store store{RocksKv(folder.path())};
    fill(store, served_records);
    const Server server(store, {"bench", "bench"});
    const std::jthread compactor([&, wanted = state.range(0) != 0](const std::stop_token& stop) {
        while (wanted && !stop.stop_requested()) {
            store.compact();
        }
    });
    std::atomic<int> errors{0};
    std::vector<std::vector<double>> by_client(clients);
    for ([[maybe_unused]] const auto iteration : state) {
        dredge::detail::parallel_for(clients, clients,
                                     [&](std::size_t i) { by_client[i] = run_client(server, i, errors); });
    }
    std::vector<double> latencies;
    for (const auto& each : by_client) {
        latencies.insert(latencies.end(), each.begin(), each.end());
    }
    std::ranges::sort(latencies);
    state.counters["requests"] = static_cast<double>(latencies.size());
    state.counters["p99_ms"] = latencies[latencies.size() * 99 / 100];
    state.counters["errors"] = errors.load();
}

BENCHMARK(serve_clients)->Arg(0)->Arg(1)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace dredge::properties::bench
