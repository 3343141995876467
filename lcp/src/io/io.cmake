# The file formats. A library of its own, so that stiction::lcp needs neither HDF5 nor zlib.
stiction_add_library(io
  src/io/any_problem.cpp
  src/io/contact_file.cpp
  src/io/costs/cell.cpp
  src/io/costs/cost_file.cpp
  src/io/costs/ids.cpp
  src/io/costs/margins.cpp
  src/io/costs/sheet.cpp
  src/io/costs/table.cpp
  src/io/dense_arrays.cpp
  src/io/factored_mass.cpp
  src/io/fclib_reader.cpp
  src/io/fclib_writer.cpp
  src/io/form.cpp
  src/io/global_form.cpp
  src/io/global_space.cpp
  src/io/hdf5.cpp
  src/io/hdf5_filters.cpp
  src/io/hdf5_input.cpp
  src/io/matrix_free.cpp
  src/io/matrix_market.cpp
  src/io/mps/draft.cpp
  src/io/mps/program_file.cpp
  src/io/mps/reader.cpp
  src/io/scanner.cpp
  src/io/siconos_lcp.cpp
  src/io/sparse_arrays.cpp
  src/io/sparse_matrix.cpp
  src/io/text_file.cpp
  src/io/vector_file.cpp
  src/io/words.cpp)
if(WIN32)
  target_sources(stiction_io PRIVATE src/io/output_file_windows.cpp)
else()
  target_sources(stiction_io PRIVATE src/io/output_file_posix.cpp)
endif()
stiction_share_unit(stiction_io io src/io src/io/costs src/io/mps)
target_link_libraries(stiction_io
  PUBLIC stiction::lcp
  PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> fmt::fmt
    $<BUILD_INTERFACE:HDF5::HDF5> ZLIB::ZLIB)

target_compile_definitions(stiction_io PRIVATE STICTION_HAS_LZF=$<BOOL:${STICTION_HAS_LZF}>)
if(STICTION_HAS_LZF)
  target_link_libraries(stiction_io PRIVATE liblzf::liblzf)
endif()
# It runs a method of the kernels on an operator of its own.
target_include_directories(stiction_io PRIVATE ${PROJECT_SOURCE_DIR}/kernels/src)
