stiction_add_library(kernels
  src/algebra.cpp
  src/device.cpp
  src/entry_points.cpp
  src/memory.cpp
  src/platform.cpp
  src/result.cpp
  src/fronts/offload.cpp
  src/fronts/plan.cpp
  src/pdhg/packed_program.cpp
  src/pdhg/slices.cpp
  src/cpu/algebra/algebra.cpp
  src/cpu/algebra/tiles.cpp
  src/cpu/assignment/assigner.cpp
  src/cpu/assignment/contacts.cpp
  src/cpu/assignment/simd.cpp
  src/cpu/bodies/batch.cpp
  src/cpu/bodies/colours.cpp
  src/cpu/bodies/plan.cpp
  src/cpu/bodies/simd.cpp
  src/cpu/bodies/sweeper.cpp
  src/cpu/dense/band.cpp
  src/cpu/dense/product.cpp
  src/cpu/dense/simd.cpp
  src/cpu/dense/sweeper.cpp
  src/cpu/factor/block_map.cpp
  src/cpu/factor/elimination_tree.cpp
  src/cpu/factor/minimum_degree.cpp
  src/cpu/factor/nested_dissection.cpp
  src/cpu/factor/plan.cpp
  src/cpu/factor/simd.cpp
  src/cpu/factor/sparse_factors.cpp
  src/cpu/factor/structure.cpp
  src/cpu/factor/supernodes.cpp
  src/cpu/gradient.cpp
  src/cpu/island_solver.cpp
  src/cpu/joint_space/simd.cpp
  src/cpu/joint_space/worlds.cpp
  src/cpu/pdhg_engine.cpp
  src/cpu/queued_islands.cpp
  src/cpu/rigid_block.cpp
  src/cpu/runtime.cpp
  src/cpu/sparse/simd.cpp
  src/cpu/sparse/sweeper.cpp
  src/exec/worker.cpp)
target_compile_definitions(stiction_kernels PRIVATE STICTION_VERSION="${PROJECT_VERSION}")
target_link_libraries(stiction_kernels PRIVATE
  hwy::hwy Threads::Threads $<BUILD_INTERFACE:Eigen3::Eigen>)
# Under its own name, the linker would mix our Eigen with a user's, which may align its arrays
# for other instructions.
set_source_files_properties(src/cpu/factor/minimum_degree.cpp
  PROPERTIES COMPILE_DEFINITIONS Eigen=StictionEigen)
stiction_use_openmp(stiction_kernels)
set_source_files_properties(src/cpu/factor/nested_dissection.cpp
  PROPERTIES COMPILE_DEFINITIONS STICTION_HAS_METIS=$<BOOL:${STICTION_HAS_METIS}>)
if(STICTION_HAS_METIS)
  target_include_directories(stiction_kernels SYSTEM PRIVATE ${STICTION_METIS_INCLUDE_DIR})
  target_link_libraries(stiction_kernels PRIVATE $<BUILD_INTERFACE:${STICTION_METIS_LIBRARY}>)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # Every such processor has NEON, so Highway is kept from choosing at run time. It would compile for
  # AES, which some lack, and GCC could then not inline a vector's constructor into std::array's.
  # SVE has vectors of unknown size, which arrays cannot hold.
  target_compile_definitions(stiction_kernels PRIVATE TOOLCHAIN_MISS_SYS_AUXV_H
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
else()
  # One instruction set for each vector width, and a fallback. The others add nothing for float and
  # double, or have vectors of unknown size, which arrays cannot hold.
  target_compile_definitions(stiction_kernels PRIVATE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
endif()
# The macros of windows.h would reach every source after it.
set_source_files_properties(src/platform.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
stiction_share_unit(stiction_kernels operators src/cpu src/cpu/bodies src/cpu/dense src/cpu/sparse)
stiction_share_unit(stiction_kernels others
  src/cpu/algebra src/cpu/assignment src/cpu/factor src/exec src/pdhg)
# This one is vector code already, and GCC 12's own vectoriser crashes on its scalar fallback.
set_source_files_properties(src/cpu/bodies/batch.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize>)
if(STICTION_SANITIZE)
  # Guarding the scope of each of their many temporaries would slow the sweeps severalfold.
  target_compile_options(stiction_kernels PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize-address-use-after-scope>)
endif()
if(STICTION_HAS_CUDA)
  target_sources(stiction_kernels PRIVATE
    src/cuda/algebra/algebra.cpp
    src/cuda/algebra/launches.cu
    src/cuda/assignment/assigner.cu
    src/cuda/assignment/contacts.cu
    src/cuda/bodies/grid.cu
    src/cuda/bodies/sort.cu
    src/cuda/bodies/sweeper.cpp
    src/cuda/bodies/worlds.cu
    src/cuda/bulk_copier.cpp
    src/cuda/card_limits.cpp
    src/cuda/context.cpp
    src/cuda/dense/batch.cu
    src/cuda/dense/check.cu
    src/cuda/dense/pipeline.cu
    src/cuda/dense/stepwise.cu
    src/cuda/dense/sweeper.cpp
    src/cuda/empty_kernel.cu
    src/cuda/exact/bodies.cu
    src/cuda/exact/matrices.cu
    src/cuda/fronts/elimination.cu
    src/cuda/fronts/factors.cpp
    src/cuda/fronts/substitution.cu
    src/cuda/gradient/bodies.cu
    src/cuda/gradient/dense.cu
    src/cuda/gradient/sparse.cu
    src/cuda/joint_space/derivative.cu
    src/cuda/joint_space/in_double.cu
    src/cuda/joint_space/in_float.cu
    src/cuda/joint_space/worlds.cpp
    src/cuda/pdhg/engine.cpp
    src/cuda/pdhg/grid.cu
    src/cuda/pdhg/packing.cu
    src/cuda/probe.cpp
    src/cuda/runtime.cpp
    src/cuda/sparse/grid.cu
    src/cuda/sparse/sort.cu
    src/cuda/sparse/sweeper.cpp
    src/cuda/small_kernels.cu
    src/cuda/vendor.cpp)
  # Otherwise cooperative_groups.h brings in all of libcu++, which takes longer than most kernels.
  target_compile_definitions(stiction_kernels PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:_CG_LIMIT_INCLUDED_DEPENDENCIES>)
  target_link_libraries(stiction_kernels PRIVATE
    $<BUILD_INTERFACE:CUDA::cudart_static> ${CMAKE_DL_LIBS})
  set_property(SOURCE src/cuda/vendor.cpp
    PROPERTY COMPILE_DEFINITIONS STICTION_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(stiction_kernels PRIVATE src/cuda/absent.cpp)
endif()
