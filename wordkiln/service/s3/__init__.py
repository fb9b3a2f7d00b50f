"""The store in an S3-compatible bucket.

A shared file is the object `shared/SHA256-MODEL-JOB-TRY`, named by its content and by the first
version that had it. A version's `links.json` maps file names to those keys, and the table
`object_links` records them. A file in the version's folder overrides its link. A publish checks the
existing copy and replaces a damaged one, which repairs every version that links to it.

The store is never called inside a database transaction. An upload or a deletion locks the file's
key for up to a minute instead.
"""
