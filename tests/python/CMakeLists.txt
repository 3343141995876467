find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME stiction_python_tests
  COMMAND Python::Interpreter -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST stiction_python_tests PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
