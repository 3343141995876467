# Gathers the viewer's libraries in the target stiction::graphics, or names the Debian packages that
# are missing in viewer_lacks. OpenGL itself is loaded at run time, so that its absence can be told.
find_package(CLI11 2.1 REQUIRED)
find_package(Threads REQUIRED)

add_library(stiction::graphics INTERFACE IMPORTED GLOBAL)
set(viewer_lacks "")

function(stiction_find_for_viewer package folder header)
  find_path(STICTION_${folder}_INCLUDE_DIR ${header} PATH_SUFFIXES ${folder})
  set(found ${STICTION_${folder}_INCLUDE_DIR})
  foreach(library IN LISTS ARGN)
    find_library(STICTION_${library}_LIBRARY ${library})
    list(APPEND found ${STICTION_${library}_LIBRARY})
  endforeach()
  if(found MATCHES "-NOTFOUND")
    string(JOIN " " viewer_lacks ${viewer_lacks} ${package})
    return(PROPAGATE viewer_lacks)
  endif()
  list(POP_FRONT found headers)
  target_include_directories(stiction::graphics INTERFACE ${headers})
  target_link_libraries(stiction::graphics INTERFACE ${found})
endfunction()

# ImGui comes before the two that it calls.
stiction_find_for_viewer(libimgui-dev imgui backends/imgui_impl_glfw.h imgui)
stiction_find_for_viewer(libglfw3-dev glfw GLFW/glfw3.h glfw)
stiction_find_for_viewer(libstb-dev stb stb_image_write.h stb)
stiction_find_for_viewer(libepoxy-dev epoxy epoxy/egl.h epoxy)
stiction_find_for_viewer(libglm-dev glm glm/mat4x4.hpp)
target_link_libraries(stiction::graphics INTERFACE ${CMAKE_DL_LIBS})
target_compile_definitions(stiction::graphics INTERFACE GLFW_INCLUDE_NONE)

# Some builds of ImGui have the headers of its back ends, but not their code.
if(NOT viewer_lacks)
  try_compile(STICTION_IMGUI_HAS_BACKENDS SOURCE_FROM_CONTENT imgui_backends.cpp [[
    #include <backends/imgui_impl_glfw.h>
    #include <backends/imgui_impl_opengl3.h>
    int main() { return ImGui_ImplGlfw_InitForOpenGL(nullptr, true) && ImGui_ImplOpenGL3_Init(); }]]
    LINK_LIBRARIES stiction::graphics)
  if(NOT STICTION_IMGUI_HAS_BACKENDS)
    set(viewer_lacks "a libimgui-dev with the back ends for GLFW and OpenGL 3")
  endif()
endif()
