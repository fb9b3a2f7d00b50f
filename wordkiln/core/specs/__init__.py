"""The parts of a job's description that all algorithms share."""
