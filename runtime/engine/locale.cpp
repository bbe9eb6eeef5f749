#include "engine/locale.hpp"

#include <memory>
#include <stdexcept>

#include <unicode/locid.h>
#include <unicode/strenum.h>
#include <unicode/stringoptions.h>
#include <unicode/timezone.h>

#include "base/concat.hpp"

namespace toolcell::engine {
namespace {

/// ICU's own spelling of a name that `Intl` would accept: one in any case, or an offset such as "+05:30".
icu::UnicodeString icu_zone_name(const std::string& name) {
  if (name.starts_with('+') || name.starts_with('-')) return icu::UnicodeString::fromUTF8("GMT" + name);
  icu::UnicodeString given = icu::UnicodeString::fromUTF8(name);
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::StringEnumeration> known(icu::TimeZone::createEnumeration(status));
  while (const icu::UnicodeString* other = known ? known->snext(status) : nullptr) {
    if (other->caseCompare(given, U_FOLD_CASE_DEFAULT) == 0) return *other;
  }
  return given;
}

}  // namespace

void set_time_zone(v8::Isolate* isolate, const std::string& name) {
  std::unique_ptr<icu::TimeZone> zone(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name)));
  if (*zone == icu::TimeZone::getUnknown()) zone.reset(icu::TimeZone::createTimeZone(icu_zone_name(name)));
  if (*zone == icu::TimeZone::getUnknown()) {
    throw std::invalid_argument(concat("the time zone \"", name, "\" is not an IANA name such as Europe/Paris"));
  }
  icu::TimeZone::adoptDefault(zone.release());
  isolate->DateTimeConfigurationChangeNotification();
}

void set_locale(v8::Isolate* isolate, const std::string& tag) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale locale = icu::Locale::forLanguageTag(tag, status);
  icu::Locale::setDefault(locale, status);
  if (U_FAILURE(status) || tag.empty()) {
    throw std::invalid_argument(concat("the locale \"", tag, "\" is not a language tag such as fr-FR"));
  }
  isolate->LocaleConfigurationChangeNotification();
}

}  // namespace toolcell::engine
