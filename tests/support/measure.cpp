#include "support/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <vector>

namespace toolcell::testing {

double time_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_of(int runs, const std::function<double()>& sample) {
  std::vector<double> samples(static_cast<std::size_t>(runs));
  std::ranges::generate(samples, sample);
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

double median_ms(int runs, const std::function<void()>& work) {
  return median_of(runs, [&] { return time_ms(work); });
}

void report(std::string_view what, double value, std::string_view unit, std::string_view target) {
  std::cout << std::left << std::setw(58) << what << std::right << std::setw(12) << std::fixed
            << std::setprecision(value < 100 ? 3 : 0) << value << ' ' << std::left << std::setw(8) << unit;
  if (!target.empty()) std::cout << "target: " << target;
  std::cout << '\n' << std::flush;
}

void require(bool condition, std::string_view what) {
  if (condition) return;
  std::cerr << "wrong result: " << what << '\n';
  std::exit(1);
}

}  // namespace toolcell::testing
