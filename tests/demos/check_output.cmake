# Runs the example PROGRAM. It must succeed, and print the lines that follow "// Prints:" at the top
# of its SOURCE. There, "…" stands for the part of a line that depends on the machine.
cmake_minimum_required(VERSION 3.25)

file(READ ${SOURCE} source)
if(NOT source MATCHES "\n// Prints:((\n//   [^\n]*)+)")
  message(FATAL_ERROR "${SOURCE} does not say what it prints")
endif()
string(REPLACE "\n//   " "\n" expected "${CMAKE_MATCH_1}")

execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE output RESULT_VARIABLE status)
string(REGEX REPLACE "[][\\^$.*+?|()]" "\\\\\\0" pattern "${expected}")
string(REPLACE "…" "[^\n]*" pattern "${pattern}")
if(NOT status EQUAL 0 OR NOT "\n${output}" MATCHES "^${pattern}\n$")
  message(NOTICE "Expected:${expected}\nPrinted:\n${output}")
  message(FATAL_ERROR "${PROGRAM} failed, or printed something else. Its status was ${status}")
endif()
