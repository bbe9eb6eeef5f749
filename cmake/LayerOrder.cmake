# Keeps dependencies pointing one way. docs/architecture.md describes the layers.

# From the lowest up. A layer may use the layers of its own folder, and those of earlier ones.
set(TOOLCELL_LAYER_ORDER runtime host/system host/contracts host/programs host/tools host/session host/frontends)

# Sets `result` to the position of the target's folder in that order, or to nothing if it has none, as for a test.
function(toolcell_rank_of target result)
  set(${result} "" PARENT_SCOPE)
  get_target_property(folder ${target} SOURCE_DIR)
  set(rank 0)
  foreach(group IN LISTS TOOLCELL_LAYER_ORDER)
    set(group "${PROJECT_SOURCE_DIR}/${group}")
    cmake_path(IS_PREFIX group "${folder}" inside)
    if(inside)
      set(${result} ${rank} PARENT_SCOPE)
    endif()
    math(EXPR rank "${rank} + 1")
  endforeach()
endfunction()

function(toolcell_check_uses target)
  toolcell_rank_of(${target} own_rank)
  if(own_rank STREQUAL "")
    return()
  endif()
  # Names with `::` are the public API, by which a source of tools adds them to a host as a harness would.
  string(REGEX MATCHALL "toolcell_[a-z_]+" uses "${ARGN}")
  foreach(used IN LISTS uses)
    toolcell_rank_of(${used} rank)
    if(rank GREATER own_rank)
      message(FATAL_ERROR "${target} may not use ${used}, which is in a higher layer")
    elseif(used MATCHES "_internals$" AND NOT target STREQUAL "toolcell_session")
      message(FATAL_ERROR "${target} may not use ${used}: add what it needs to the public headers")
    endif()
  endforeach()
endfunction()

# toolcell_check_layer(TARGET USED...) refuses a use against the order, and an include that goes around the layers.
function(toolcell_check_layer target)
  # Once every target exists.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]] CALL toolcell_check_uses ${target} [[${ARGN}]])")
  add_custom_command(TARGET ${target} PRE_LINK VERBATIM COMMAND sh -c
    [[! grep -rnE --include='*.[ch]pp' '^ *# *include *["<](/|.*\.\./)' "$0" || ! echo "Include by a layer's name, not by a path"]]
    "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()
