"""Large request and response bodies, which are parsed and written a chunk at a time.

A JSON parser or writer holds the GIL until it is done, and so would delay every other query. A
parsed value also takes many times the memory of its JSON.
"""
