find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME stiction_python_tests
  COMMAND Python::Interpreter -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST stiction_python_tests PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(STICTION_PROGRAMS)
  set_property(TEST stiction_python_tests APPEND
    PROPERTY ENVIRONMENT STICTION_PROGRAM=$<TARGET_FILE:stiction_cli>)
endif()
