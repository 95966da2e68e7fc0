"""Lessons as data: their format, the facts that they may cite, and the built-in ones."""
