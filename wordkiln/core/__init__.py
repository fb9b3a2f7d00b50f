"""The foundations of every feature: kinds, requests, and the description of a job."""
