// Results keep their bits from one release to the next. Other tests show that they are right.

#include <fstream>
#include <map>

#include <fmt/format.h>

#include "support/every_job.hpp"
#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

/// FNV-1a.
std::string hash_of(const array& result) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const std::uint8_t byte : bytes_of(result)) hash = (hash ^ byte) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::map<std::string, std::string> recorded_hashes() {
  std::map<std::string, std::string> hashes;
  std::ifstream file("tests/library/same_bits.txt");
  for (std::string hash, name; file >> hash >> std::ws && std::getline(file, name);) hashes[name] = hash;
  return hashes;
}

class releases : public everywhere {};
TILEWAVE_RUN_EVERYWHERE(releases);

TEST_P(releases, give_the_recorded_bits) {
  std::map<std::string, std::string> recorded = recorded_hashes();
  ASSERT_FALSE(recorded.empty()) << "run the tests from the root of the repository";
  const std::vector<named_job> jobs = every_job(96, home());
  EXPECT_EQ(jobs.size(), recorded.size());
  for (const named_job& job : jobs) {
    const std::string hash = hash_of(job.run(device()));
    EXPECT_EQ(hash, recorded[job.name]) << "found: " << hash << " " << job.name;
    EXPECT_EQ(hash_of(job.run(device(256 << 10))), hash) << job.name << " in a small budget";
  }
}

}  // namespace
}  // namespace tilewave::testing
