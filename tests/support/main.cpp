#define DOCTEST_CONFIG_IMPLEMENT
#include "support/scratch.hpp"

#include <doctest/doctest.h>

int main(int argc, char** argv) {
    doctest::Context context(argc, argv);
    if (const auto suite = dredge::test::environment("DREDGE_TEST_SUITE")) {
        context.addFilter("test-suite", suite->c_str());
    }
    return context.run();
}
