strata_agent(strata-agent)

file(GLOB runtimes CONFIGURE_DEPENDS ../mpi/*.cpp ../mpi/*.S ../openmp/*.cpp ../openmp/*.S)
target_sources(strata-agent PRIVATE ${runtimes})
