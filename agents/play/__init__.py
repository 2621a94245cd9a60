"""Playing many games among agents: the runner, the referee, workers and run folders."""
