"""Who may call which route: keys, and the rule for callers on loopback."""
