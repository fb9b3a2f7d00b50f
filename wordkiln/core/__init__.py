"""What every feature is built on: kinds, requests, and the description of a job."""
