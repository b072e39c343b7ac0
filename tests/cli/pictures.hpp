#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

// Small files, put together byte by byte without the library.

namespace tilewave::test {

inline std::string pgm_header(int width, int height) {
  return "P5\n" + std::to_string(width) + ' ' + std::to_string(height) + "\n255\n";
}

/// An 8-bit PGM of one row.
inline std::string pgm(const std::vector<std::uint8_t>& row) {
  return pgm_header(static_cast<int>(row.size()), 1) + std::string(row.begin(), row.end());
}

/// A dim row, and what `stretch` makes of it.
inline std::string dim() { return pgm({10, 20, 30, 61}); }
inline std::string stretched() { return pgm({0, 50, 100, 255}); }

/// An 8-bit PGM of seeded noise from 40 to 139.
inline std::string noise(int width, int height) {
  std::minstd_rand random(5);
  std::string samples(static_cast<std::size_t>(width) * height, '\0');
  for (char& sample : samples) sample = static_cast<char>(40 + random() % 100);
  return pgm_header(width, height) + samples;
}

/// `type` is NumPy's code, such as "<f8", and `shape` a tuple, such as "(2, 3)".
template <class T>
std::string npy(const std::string& type, const std::string& shape, const std::vector<T>& values) {
  std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + ", }";
  header.resize(117, ' ');
  const auto* const bytes = reinterpret_cast<const char*>(values.data());
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n' +
         std::string(bytes, bytes + values.size() * sizeof(T));
}

}  // namespace tilewave::test
