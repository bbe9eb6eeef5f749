#pragma once

#include <functional>
#include <string_view>

namespace toolcell::testing {

/// The milliseconds that one run of `work` takes.
double time_ms(const std::function<void()>& work);

/// The median of what `sample` returns in `runs` runs.
double median_of(int runs, const std::function<double()>& sample);

/// The median of time_ms(work) in `runs` runs.
double median_ms(int runs, const std::function<void()>& work);

/// Prints one row of a benchmark's table.
void report(std::string_view what, double value, std::string_view unit, std::string_view target = "");

/// Ends the benchmark unless its work gave the right answer.
void require(bool condition, std::string_view what);

}  // namespace toolcell::testing
