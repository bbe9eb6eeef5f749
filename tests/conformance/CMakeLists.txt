toolcell_test(conformance SOURCES case_player.cpp cells_test.cpp USES toolcell::runtime)
add_dependencies(conformance_test toolcell-worker)

# For the hashes that stand in for long texts.
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
target_link_libraries(conformance_test PRIVATE OpenSSL::Crypto)
