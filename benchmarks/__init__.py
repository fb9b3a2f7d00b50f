"""Speed and memory as ratios to a peer, measured in one run. See docs/benchmarks.md."""
