toolcell_test(image SOURCES prepare_test.cpp view_image_test.cpp USES toolcell::image)
