# libotf2 is loaded on use. Without the headers of its version 3, the export only says so.

find_path(otf2_headers otf2/otf2.h)
if(otf2_headers)
  file(STRINGS ${otf2_headers}/otf2/OTF2_GeneralDefinitions.h otf2_version
       REGEX "define OTF2_VERSION_MAJOR +3")
endif()
if(otf2_version)
  target_include_directories(strata_views SYSTEM PRIVATE ${otf2_headers})
  set_source_files_properties(exports/otf2.cpp PROPERTIES COMPILE_DEFINITIONS STRATA_HAS_OTF2)
else()
  file(GLOB otf2_sources otf2/*.cpp)
  set_source_files_properties(${otf2_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
