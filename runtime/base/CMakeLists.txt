toolcell_layer(base HOT
  SOURCES base64.cpp boost_json.cpp call_id_error.cpp file.cpp helper_program.cpp json_check.cpp json_parse.cpp
          json_print.cpp json_text_scan.cpp nearest_names.cpp random.cpp script_name.cpp spawn.cpp text.cpp tokens.cpp
          utf8.cpp
  USES $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:toolcell_boost> Threads::Threads
  PRIVATELY_USES $<BUILD_INTERFACE:toolcell_helper_dir>)
set_property(SOURCE boost_json.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_features(toolcell_base PUBLIC cxx_std_20)
target_include_directories(toolcell_base PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>")
target_compile_definitions(toolcell_base PUBLIC "$<BUILD_INTERFACE:TOOLCELL_VERSION=\"${PROJECT_VERSION}\">")

find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(toolcell_base SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}")
