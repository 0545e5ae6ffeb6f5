# Copies the notices of Debian packages beside strata's own.

function(strata_copy_notices folder)
  file(MAKE_DIRECTORY "${folder}")
  foreach(package IN LISTS ARGN)
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(COPY_FILE /usr/share/doc/${package}/copyright "${folder}/${package}")
    else()
      message(WARNING "The notice of ${package} is not installed, so it is left out")
    endif()
  endforeach()
endfunction()
