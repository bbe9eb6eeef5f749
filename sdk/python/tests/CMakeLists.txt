# Each environment has one framework. sdk/python/run installs it if it is missing, which takes a few minutes.
set(run "${PROJECT_SOURCE_DIR}/sdk/python/run")
add_test(NAME python/package COMMAND "${run}" pytest --quiet --ignore test_langchain.py)
add_test(NAME python/langchain COMMAND "${run}" --langchain pytest --quiet test_langchain.py)
set_tests_properties(python/package python/langchain PROPERTIES
  TIMEOUT 1200 RESOURCE_LOCK conda WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  ENVIRONMENT "TOOLCELL_PROGRAM=${TOOLCELL_HELPER_DIR}/toolcell")
