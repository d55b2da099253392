"""The RQ worker that runs many jobs on one model, and the supervisor of several."""
