#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <toolcell/containers.hpp>
#include <toolcell/items.hpp>

/// The names that the manual's C++ fragments take for granted. Those are compiled, and never run.
struct Surroundings {
  static void reply(const auto&) {}
  static void show(const auto&...) {}
  static bool user_accepts(const std::string&) { return true; }

  toolcell::Host host;
  toolcell::Session session;
  toolcell::SessionOptions options;
  toolcell::Json schema, request, response, arguments;
  std::string source, name, call_id, envelope, csv;
  std::map<std::string, toolcell::Json> orders;
  std::map<std::filesystem::path, std::string> files;
};
