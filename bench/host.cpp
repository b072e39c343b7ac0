// Host data that streams through the GPU.

#include "suite.hpp"

namespace tilewave::bench {

void host_rows(suite& all) {
  constexpr i64 bytes = i64{8} << 30;
  const executor narrow({.device = "gpu:0", .memory = 256 << 20});
  const executor cpu({.device = "cpu"});
  for (const location where : {location::pinned(), location::host()}) {
    const std::string kind = where == location::pinned() ? "pinned" : "pageable";
    const double target = where == location::pinned() ? 0.9 : 0.5;
    // Pinning takes seconds, so the two rows share their memory, and the scan works in place.
    array memory;
    const auto ones = [&] {
      if (memory.size() == 0) memory = array(dtype::i32, {bytes / 4}, where);
      fill(memory, 1, cpu);
      return memory;
    };
    all.add("sum of 8 GiB " + kind, [&]() -> row {
      const auto total = std::make_shared<scalar>();
      return {bytes,
              ceiling::link_in,
              target,
              0,
              [=, values = ones()] { *total = sum(values, {}, narrow); },
              [=] { return *total == bytes / 4; }};
    });
    all.add("scan of 8 GiB " + kind, [&]() -> row {
      const auto check = [&] {
        scan(ones(), memory, {.exclusive = true}, narrow);
        return matches(memory, [](i64 i) { return static_cast<double>(i); });
      };
      return {2 * bytes, ceiling::link_both, target, 0, [=, values = ones()] { scan(values, values, {}, narrow); },
              check};
    });
  }
  all.add("stretch 16384 x 16384 u8 pageable", [&]() -> row {
    const input data = all.random(dtype::u8, {16384, 16384});
    const array dim = multiply(data.host, 0.5);
    const auto result = std::make_shared<array>();
    const auto expected = [=](i64 i) { return static_cast<const std::uint8_t*>(dim.data())[i] * 255.0 / 128; };
    return {2 * dim.size(),
            ceiling::link_both,
            0,
            0,
            [=, &all] { *result = stretch(dim, {}, all.on()).samples(); },
            [=] { return matches(*result, expected, 0.5); }};
  });
}

}  // namespace tilewave::bench
