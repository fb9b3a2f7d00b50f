"""Each query's request, its result and its public method, the same in process and over HTTP."""
