toolcell_test(http SOURCES client_test.cpp secrets_test.cpp USES toolcell_http_client toolcell_http_server)
