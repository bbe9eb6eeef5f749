find_package(ICU REQUIRED COMPONENTS uc i18n)

toolcell_layer(engine
  SOURCES clock.cpp compile.cpp engine.cpp failure.cpp icu_memory.cpp locale.cpp platform.cpp realm.cpp script.cpp
          unwrap.cpp
  USES toolcell_bindings
  PRIVATELY_USES ICU::uc ICU::i18n)
