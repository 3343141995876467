# All that calls MPI is a module, which the program loads only under a launcher.
set(missing "")
if(STICTION_MPI)
  stiction_look_for(libopenmpi-dev MPI COMPONENTS C)
endif()
stiction_decide(MPI MPI MISSING ${missing})

set(module "")
if(STICTION_HAS_MPI)
  set(module_dir ../lib/stiction)  # From the program, both in the build and once installed.
  set(module ${module_dir}/stiction-mpi${CMAKE_SHARED_MODULE_SUFFIX})

  add_library(stiction_mpi MODULE solve/ranks/mpi_channel.cpp)
  stiction_configure(stiction_mpi)
  set_target_properties(stiction_mpi PROPERTIES
    PREFIX "" OUTPUT_NAME stiction-mpi INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:stiction_cli>/${module_dir})
  target_include_directories(stiction_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(stiction_mpi PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
  target_link_libraries(stiction_mpi PRIVATE MPI::MPI_C)
  add_dependencies(stiction_cli stiction_mpi)

  if(STICTION_INSTALL)
    cmake_path(SET destination NORMALIZE ${CMAKE_INSTALL_BINDIR}/${module_dir})
    install(TARGETS stiction_mpi DESTINATION ${destination})
  endif()
endif()
target_compile_definitions(stiction_cli PRIVATE STICTION_MPI_MODULE="${module}")
