"""`master` and `search_with`: a search of the turn that a policy guides."""
