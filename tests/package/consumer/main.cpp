#include <iostream>
#include <vector>

#include <tilewave/custom.hpp>
#include <tilewave/tilewave.hpp>

#if defined(FMT_VERSION) || defined(HWY_MAJOR) || defined(TBB_VERSION_MAJOR) || defined(CUDART_VERSION)
#error "The public headers include one of Tilewave's dependencies."
#endif

namespace tw = tilewave;

static_assert(TILEWAVE_VERSION_MAJOR > 0 || TILEWAVE_VERSION_MINOR >= 2);

int main() {
  const std::vector<int> values{2, 3, 7};
  if (tw::sum(values) != 12 || tw::reduce(values, 1, std::multiplies{}) != 42) return 1;
  try {
    tw::read("missing.png");
  } catch (const tw::file_error& problem) {
    std::cout << "Tilewave " << tw::version() << " says: " << problem.what() << '\n';
    return 0;
  }
  return 1;
}
