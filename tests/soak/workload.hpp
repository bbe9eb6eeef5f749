#pragma once

// The tools and scripts of the soak.

#include <filesystem>
#include <random>
#include <string>

#include <boost/asio/any_io_executor.hpp>

#include <toolcell/host.hpp>

#include "ledger.hpp"

namespace toolcell::soak {

/// A script, and how it ends if nothing disturbs it.
struct Script {
  std::string source;
  std::string output;
  Cause cause = Cause::none;
};

Script random_script(std::mt19937& random);

/// Calls and approvals that are the harness's to answer are answered on `elsewhere`. `host` must outlive that work.
void add_tools(Host& host, Ledger& ledger, const boost::asio::any_io_executor& elsewhere);

/// With limits that are cheap to reach.
SessionOptions session_options(const std::filesystem::path& workspace);

}  // namespace toolcell::soak
