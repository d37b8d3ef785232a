#pragma once

#include <cstdint>

namespace sed::test {

/// How often this process has read a clock or gone to sleep. Both stand still while its threads wait.
std::int64_t signs_of_life();

}  // namespace sed::test
