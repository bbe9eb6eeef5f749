#include "engine/locale.hpp"

#include <memory>
#include <stdexcept>

#include <unicode/locid.h>
#include <unicode/timezone.h>

#include "base/concat.hpp"

namespace toolcell::engine {

void set_time_zone(v8::Isolate* isolate, const std::string& name) {
  std::unique_ptr<icu::TimeZone> zone(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name)));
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
