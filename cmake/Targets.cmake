# Options of GCC and Clang for a target's C++ sources. Other compilers go without.
function(stiction_gnu_options target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${ARGN}>")
  endif()
endfunction()

# The language level, warnings and sanitizers of one of our own targets. None of it reaches users.
function(stiction_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE
    EIGEN_DONT_PARALLELIZE STICTION_HAS_CUDA=$<BOOL:${STICTION_HAS_CUDA}>)

  if(CMAKE_UNITY_BUILD)  # Once the target has all its sources.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL stiction_group_by_folder ${target})")
  endif()

  set(cxx_flags -Wall -Wextra -Wpedantic -Wshadow)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    # Otherwise each inlined copy of a check may fuse other products, and the copies disagree.
    list(APPEND cxx_flags -ffp-contract=off)
  endif()
  if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND cxx_flags -Wno-subobject-linkage)  # It takes the gathered sources for headers.
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    list(APPEND cxx_flags -Wno-dangling-reference)  # It suspects any call that is given a temporary.
  endif()
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Windows aligns the stack to 16 bytes, and GCC spills wider vectors as if it were more.
    list(APPEND cxx_flags -Wa,-muse-unaligned-vector-move)
  endif()
  set(cuda_flags --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # The first to know nvcc's flag for C++20.
    list(APPEND cuda_flags -std=c++20)
  else()
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20)
  endif()
  if(STICTION_WERROR)
    list(APPEND cxx_flags -Werror)
    list(APPEND cuda_flags --Werror=all-warnings -Xcompiler=-Werror)
  endif()
  if(STICTION_SANITIZE)
    # -g1 gives the reports their lines, and compiles faster than full debug information.
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    list(APPEND cxx_flags ${sanitizers} -Og -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC ${sanitizers})
  endif()
  stiction_gnu_options(${target} ${cxx_flags})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
endfunction()

# Without OpenMP, `omp simd` still holds.
function(stiction_use_openmp target)
  if(STICTION_HAS_OPENMP)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  else()
    stiction_gnu_options(${target} -fopenmp-simd)
  endif()
endfunction()

# A library that users link as stiction::<name>.
function(stiction_add_library name)
  add_library(stiction_${name} STATIC ${ARGN})
  add_library(stiction::${name} ALIAS stiction_${name})
  stiction_configure(stiction_${name})
  # A square root that may set errno puts a branch and a call into every contact's update.
  stiction_gnu_options(stiction_${name} -fno-math-errno)
  target_include_directories(stiction_${name}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src)
  if(STICTION_INSTALL)
    stiction_install_library(${name})
  elseif(NOT PROJECT_IS_TOP_LEVEL)  # A parent then builds only the libraries that it links.
    set_target_properties(stiction_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# For a target that spends its running time in the libraries. It compiles in two thirds of the time.
function(stiction_optimise_lightly target)
  stiction_gnu_options(${target} $<$<CONFIG:Release>:-O1>)
endfunction()

# Tests spend their running time in the libraries, and it is those that the sanitizers watch. So
# their own code is compiled cheaply, in a third to a half of the time.
function(stiction_configure_test target)
  stiction_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  stiction_optimise_lightly(${target})
  if(STICTION_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=all -O0)
    target_compile_definitions(${target} PRIVATE STICTION_SANITIZED)
  endif()
endfunction()
