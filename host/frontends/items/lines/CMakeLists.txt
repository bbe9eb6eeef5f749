toolcell_layer(lines
  SOURCES answer_request.cpp container_lines.cpp input_line.cpp line_server.cpp line_session.cpp
          observation_json.cpp open_answers.cpp open_request.cpp server_requests.cpp session_output.cpp
          session_requests.cpp session_table.cpp shared_apis.cpp
  USES toolcell::containers toolcell::items toolcell_settings
  PRIVATELY_USES toolcell_catalog toolcell::openapi toolcell_policy)
