find_package(ICU REQUIRED COMPONENTS uc i18n)

toolcell_layer(engine HOT
  SOURCES clock.cpp compiler.cpp engine.cpp failure.cpp icu_memory.cpp lenient_forms.cpp locale.cpp module.cpp
          platform.cpp realm.cpp script.cpp source_map.cpp
  USES toolcell_bindings toolcell_source toolcell_typescript
  PRIVATELY_USES ICU::uc ICU::i18n)
