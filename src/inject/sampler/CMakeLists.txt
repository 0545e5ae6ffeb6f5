strata_agent(strata-agent)
