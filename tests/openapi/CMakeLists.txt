find_program(NODE_PROGRAM node REQUIRED)

toolcell_test(openapi SOURCES document_test.cpp request_test.cpp USES toolcell::openapi toolcell_http_client)
toolcell_benchmark(openapi SOURCES openapi_bench.cpp USES toolcell::openapi)
add_dependencies(openapi_bench toolcell-worker)

add_test(NAME openapi/calls COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/calls_test.mjs")
set_tests_properties(openapi/calls PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_PROGRAM=$<TARGET_FILE:toolcell>")
