#include <dredge/merge.hpp>
#include <dredge/testing/merge_laws.hpp>

#include <iostream>

struct Bid {
    BOOST_HANA_DEFINE_STRUCT(Bid, (int, lot), (std::string, bidder), (int, amount));
};

/// The highest bid holds the lot. Of equal bids, the first does.
struct HighestBid {
    using Reads = dredge::Fields<"amount">;
    static constexpr bool associative = true;

    static constexpr dredge::Verdict decide(const auto& older, const auto& newer) {
        constexpr auto amount = dredge::field<"amount">;
        return newer[amount] > older[amount] ? dredge::Verdict::newer : dredge::Verdict::older;
    }
};

int main() {
    const std::vector<Bid> bids{{1, "north", 100}, {2, "east", 40}, {1, "south", 120}, {1, "west", 120}};
    const std::vector<Bid> winners = dredge::fold_by_key<"lot">(dredge::Merger<HighestBid>{}, bids);
    for (const Bid& bid : winners) {
        std::cout << "lot " << bid.lot << " goes to " << bid.bidder << " for " << bid.amount << '\n';
    }

    const bool is_lawful = dredge::testing::check_merge_laws<HighestBid>(bids).empty();
    return is_lawful && winners.front().bidder == "south" ? 0 : 1;
}
