find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME stiction_python_tests
  COMMAND Python::Interpreter -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}
  --ignore ${CMAKE_CURRENT_SOURCE_DIR}/xla)
# One of them reads the card's free memory, which other tests would change.
set_property(TEST stiction_python_tests PROPERTY RUN_SERIAL ${STICTION_HAS_CUDA})
# These are slow, so CTest may run them beside the others. Without JAX, pytest collects nothing.
add_test(NAME stiction_jax_tests
  COMMAND Python::Interpreter -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/xla)
set_property(TEST stiction_jax_tests PROPERTY SKIP_RETURN_CODE 5)
set_property(TEST stiction_python_tests stiction_jax_tests
  PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(STICTION_PROGRAMS)
  set_property(TEST stiction_python_tests APPEND
    PROPERTY ENVIRONMENT STICTION_PROGRAM=$<TARGET_FILE:stiction_cli>)
endif()
