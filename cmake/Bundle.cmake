# cmake -DOUTPUT=file -DMODULES=a.js;b.js -P Bundle.cmake
#
# Joins ES modules, given in the order of their dependencies, into the body of one function, and writes that as a C++
# string literal. The modules then share one scope, and the last one's default export is the function's result.
set(body "")
foreach(module IN LISTS MODULES)
  file(READ "${module}" source)
  string(REGEX REPLACE "\nimport [^;]*;" "\n" source "${source}")
  string(REPLACE "\nexport default " "\nreturn " source "${source}")
  string(REPLACE "\nexport " "\n" source "${source}")
  string(APPEND body "${source}")
endforeach()
file(WRITE "${OUTPUT}" "R\"javascript(${body})javascript\"\n")
