toolcell_layer(settings
  SOURCES declared_tools.cpp option_fields.cpp session_settings.cpp
  USES toolcell::host toolcell::mcp toolcell_flags
  PRIVATELY_USES toolcell_catalog toolcell::image toolcell_policy toolcell_shell)
