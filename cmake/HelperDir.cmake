# toolcell_add_helper_dir(TARGET STATIC|OBJECT FOLDER)
#
# Makes a library of one string: the folder in which toolcell looks last for toolcell-worker and toolcell-spawn. An
# installed package compiles it in its user's build, since only then is it known where the package has been moved.
function(toolcell_add_helper_dir target kind folder)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
namespace toolcell {
extern const char* const linked_helper_dir = R"path(@folder@)path";
}
]])
  add_library(${target} ${kind} EXCLUDE_FROM_ALL "${source}")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
