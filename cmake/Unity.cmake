# With CMAKE_UNITY_BUILD, each folder's sources in a target become one translation unit. Most of the
# time of a small source goes into its headers, so this nearly halves a build from scratch.
# A source that has a UNITY_GROUP already keeps it.
function(stiction_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    # Highway includes such a source again for each instruction set.
    file(STRINGS ${path} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
    get_source_file_property(own_group ${source} UNITY_GROUP)
    if(NOT includes_itself AND NOT own_group)
      cmake_path(GET path PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder)
      get_target_property(group ${target} STICTION_UNIT_OF_${folder})
      if(NOT group)
        cmake_path(GET path PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
      endif()
      # Under this name, Clang's analyzer looks into the included sources.
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${group})
    endif()
  endforeach()
endfunction()

# Makes one unit of several folders, which would each compile the same headers and templates.
function(stiction_share_unit target name)
  foreach(folder IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES STICTION_UNIT_OF_${folder} ${name})
  endforeach()
endfunction()
