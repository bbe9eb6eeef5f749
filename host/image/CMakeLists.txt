find_package(PNG REQUIRED)
find_package(GIF REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libturbojpeg>=3 libwebp libwebpdemux)

toolcell_layer(image
  SOURCES bitmap.cpp gif.cpp jpeg.cpp png.cpp prepare.cpp view_image.cpp webp.cpp
  USES toolcell_host_headers
  PRIVATELY_USES PNG::PNG GIF::GIF PkgConfig::Codecs)
add_library(toolcell::image ALIAS toolcell_image)
