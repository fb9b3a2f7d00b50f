"""The process and its machine: cores, memory, paths, threads, forks and optional libraries."""
