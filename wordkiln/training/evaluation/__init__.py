"""Scoring dense vectors on analogies and rated word pairs, and judging by the scores."""
