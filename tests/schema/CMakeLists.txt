set(TOOLCELL_JSON_SCHEMA_SUITE "${PROJECT_SOURCE_DIR}/../shared/json-schema-test-suite"
    CACHE PATH "The JSON Schema Test Suite's folder that holds draft7/ and draft2020-12/")

toolcell_test(schema SOURCES schema_test.cpp strict_test.cpp suite_test.cpp USES toolcell_schema)
set_property(SOURCE suite_test.cpp PROPERTY COMPILE_DEFINITIONS "SUITE_FOLDER=\"${TOOLCELL_JSON_SCHEMA_SUITE}\"")

toolcell_benchmark(schema SOURCES schema_bench.cpp USES toolcell_schema)
