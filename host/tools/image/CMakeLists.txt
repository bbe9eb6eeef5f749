find_package(PNG REQUIRED)
find_package(GIF REQUIRED)
add_library(toolcell_codecs INTERFACE)
target_link_libraries(toolcell_codecs INTERFACE PNG::PNG GIF::GIF)
foreach(codec IN ITEMS turbojpeg webp webpdemux)
  find_library(${codec}_LIBRARY ${codec} REQUIRED)
  target_link_libraries(toolcell_codecs INTERFACE "${${codec}_LIBRARY}")
endforeach()

toolcell_layer(image
  SOURCES bitmap.cpp gif.cpp jpeg.cpp png.cpp prepare.cpp view_image.cpp webp.cpp
  USES toolcell_host_headers
  PRIVATELY_USES toolcell_files $<BUILD_INTERFACE:toolcell_codecs>)
add_library(toolcell::image ALIAS toolcell_image)
