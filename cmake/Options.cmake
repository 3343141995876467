# A part that AUTO builds if what it needs is found, and that ON insists on.
function(stiction_optional_part name what)
  set(${name} AUTO CACHE STRING "Build ${what}: AUTO, ON or OFF")
  set_property(CACHE ${name} PROPERTY STRINGS AUTO ON OFF)
endfunction()

stiction_optional_part(STICTION_CUDA "the CUDA back end")
stiction_optional_part(STICTION_IO "stiction::io, which needs HDF5")
stiction_optional_part(STICTION_BULLET "stiction::scene, which needs Bullet")
stiction_optional_part(STICTION_MPI "the command line's support for mpirun")

option(STICTION_BULLET_DOUBLE "Use Bullet's double-precision libraries" OFF)
option(STICTION_OPENMP "Use OpenMP; without it, each solve runs on one thread" ON)
option(STICTION_PROGRAMS "Build the command line and the examples" ${PROJECT_IS_TOP_LEVEL})
option(STICTION_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STICTION_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(STICTION_WERROR "Treat warnings as errors" OFF)
option(STICTION_SANITIZE "Build host code with ASan and UBSan" OFF)
option(STICTION_FUZZ "Build the libFuzzer programs in place of the tests; needs Clang" OFF)
