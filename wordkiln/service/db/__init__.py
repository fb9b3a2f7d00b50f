"""Jobs, uploads, versions and aliases in SQLite or PostgreSQL.

`versions` maps `model` and `number` to `folder`, and `aliases` maps `model` and `name` to
`version`. A folder is named by the id and the try of its job; a merge draws an id, and has the try
0. Later scores are in `evaluations`, since a version's files never change. Leases use the
database's clock.

An index's version is its folder, and then the rows of `writes` after `folder_write` that lead to
`last_write` through `previous`. A row's `content` is a Zstandard frame of a JSON list of
`search.changes`.
"""
