#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/concat.hpp"
#include "base/text.hpp"

namespace toolcell::cells {

struct ZoneAbbreviation {
  std::string_view letters;
  std::string_view zone;
};

/// ICU has these from Java, and several are not what most people mean by the letters. The host does not load ICU.
inline constexpr auto zone_abbreviations = std::to_array<ZoneAbbreviation>({
    {"act", "Australia/Darwin"},    {"aet", "Australia/Sydney"},     {"agt", "America/Buenos_Aires"},
    {"art", "Africa/Cairo"},        {"ast", "America/Anchorage"},    {"bet", "America/Sao_Paulo"},
    {"bst", "Asia/Dhaka"},          {"cat", "Africa/Maputo"},        {"cnt", "America/St_Johns"},
    {"cst", "America/Chicago"},     {"ctt", "Asia/Shanghai"},        {"eat", "Africa/Addis_Ababa"},
    {"ect", "Europe/Paris"},        {"iet", "America/Indianapolis"}, {"ist", "Asia/Kolkata"},
    {"jst", "Asia/Tokyo"},          {"mit", "Pacific/Apia"},         {"net", "Asia/Yerevan"},
    {"nst", "Pacific/Auckland"},    {"plt", "Asia/Karachi"},         {"pnt", "America/Phoenix"},
    {"prt", "America/Puerto_Rico"}, {"pst", "America/Los_Angeles"},  {"sst", "Pacific/Guadalcanal"},
    {"vst", "Asia/Ho_Chi_Minh"},
});

/// Says which zone is taken for an abbreviation. Empty for any other name.
inline std::string time_zone_warning(const std::string& name) {
  const auto* found = std::ranges::find(zone_abbreviations, lower_case(name), &ZoneAbbreviation::letters);
  if (found == zone_abbreviations.end()) return "";
  return concat("warning: the time zone \"", name, "\" is taken to mean ", found->zone,
                "; give an IANA name such as that to be sure");
}

}  // namespace toolcell::cells
