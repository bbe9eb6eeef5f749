find_package(GTest REQUIRED)
include(GoogleTest)

foreach(area IN ITEMS support base protocol engine worker cells conformance schema catalog policy patch image process
                      shell dispatch cli codex)
  add_subdirectory(${area})
endforeach()
