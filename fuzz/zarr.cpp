// The input is a store's files: a name on a line, then its bytes, and "\n--\n" before the next.

#include "fuzzer.hpp"
#include "io/zarr/format.hpp"
#include "io/zarr/store.hpp"

#include <map>

namespace tilewave::detail {
namespace {

class memory_store final : public zarr_store {
 public:
  explicit memory_store(std::string_view input) {
    constexpr std::string_view separator = "\n--\n";
    while (!input.empty()) {
      const std::string_view file = input.substr(0, input.find(separator));
      const std::string_view name = file.substr(0, file.find('\n'));
      files_.emplace(name, file.substr(std::min(name.size() + 1, file.size())));
      input.remove_prefix(std::min(file.size() + separator.size(), input.size()));
    }
  }

  [[nodiscard]] std::optional<store_file> open(const std::string& key, i64 /*most_memory*/) const override {
    const auto found = files_.find(key);
    if (found == files_.end()) return std::nullopt;
    const byte_span bytes = bytes_of(found->second);
    return store_file{.size = std::ssize(bytes), .read = [bytes](i64 offset, std::span<std::byte> into) {
                        require(offset >= 0 && offset + std::ssize(into) <= std::ssize(bytes));
                        std::ranges::copy(bytes.subspan(to_size(offset), into.size()), into.begin());
                      }};
  }

  [[nodiscard]] std::vector<std::string> folders_in(const std::string& key) const override {
    return key.empty() ? std::vector<std::string>{"0", "labels"} : std::vector<std::string>{};
  }

 private:
  std::map<std::string_view, std::string_view> files_;
};

}  // namespace

void fuzz(std::string_view input) {
  if (const auto source = read_zarr(std::make_shared<memory_store>(input), "", {.memory = mib}, {})) read_some(*source);
}

}  // namespace tilewave::detail
