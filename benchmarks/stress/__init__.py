"""Long runs that try to break things. `make stress` runs them all."""
