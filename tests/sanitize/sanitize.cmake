# Is included after project(), to build everything with the TOOLCELL_SANITIZER `address` or `thread`.
add_compile_options(-Og -g1 -fno-omit-frame-pointer)

if(TOOLCELL_SANITIZER STREQUAL "thread")
  # Asio has fences, which TSan does not follow. They only add to the order that its locks give.
  add_compile_options(-fsanitize=thread -Wno-tsan)
  add_link_options(-fsanitize=thread -static-libtsan)
  return()
endif()

add_compile_definitions(_GLIBCXX_ASSERTIONS BOOST_ASIO_DISABLE_SMALL_BLOCK_RECYCLING
                        BOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)
# V8 is built without the type information that the `vptr` check needs.
add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize=vptr -fno-sanitize-recover=all)
# A sandbox may not show the shared ones.
add_link_options(-fsanitize=address,undefined -static-libasan -static-libubsan)
