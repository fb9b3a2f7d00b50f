"""An index's kept fields: their types, their sorted keys, and filters and facets over those."""
