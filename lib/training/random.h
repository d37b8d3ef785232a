#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace sed::training {

/// FNV-1a, which unlike std::hash is the same everywhere.
constexpr std::uint64_t stable_hash(std::string_view text, std::uint64_t hash = 0xCBF29CE484222325) {
  for (const unsigned char letter : text) hash = (hash ^ letter) * 0x100000001B3;
  return hash;
}

/// Every draw of a run follows from its seed, its purpose and its index, so a run resumes exactly and does
/// not depend on which thread does what.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view purpose, std::uint64_t index)
      : engine_(stable_hash(purpose, seed * 0x9E3779B97F4A7C15 + 1) + index * 0xD1B54A32D192ED03) {}

  std::uint64_t bits() { return engine_(); }
  double uniform(double least = 0, double most = 1) {
    return std::uniform_real_distribution(least, most)(engine_);
  }
  double log_uniform(double least, double most) { return least * std::pow(most / least, uniform()); }
  bool chance(double probability) { return uniform() < probability; }
  /// From 0 to count - 1.
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(engine_() % count); }
  double beta(double shape) {
    std::gamma_distribution gamma(shape);
    const double first = gamma(engine_);
    return first / (first + gamma(engine_) + 1e-30);
  }
  template <typename T>
  const T& pick(const std::vector<T>& items) {
    return items[below(std::ssize(items))];
  }
  /// A position in `weights`, as often as its weight says.
  std::size_t weighted(const std::vector<double>& weights) {
    return std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(engine_);
  }
  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace sed::training
