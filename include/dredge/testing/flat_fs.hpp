#pragma once

#include <dredge/fs/forwarding.hpp>

#include <utility>

namespace dredge::testing {

/// Makes any file system look like an object store to Dredge's jobs, which then list whole trees at once and share
/// those listings. Wrap it in a `CountingFs` to see such a listing as one call.
template <FileSystem Fs>
class FlatFs : public Forwarding<FlatFs<Fs>, Fs> {
public:
    explicit FlatFs(Fs inner) : FlatFs::Forwarding(std::move(inner)) {}

    [[nodiscard]] StoreTraits traits() const {
        StoreTraits traits = traits_of(this->inner());
        traits.has_list_tree = true;
        return traits;
    }
};

}  // namespace dredge::testing
