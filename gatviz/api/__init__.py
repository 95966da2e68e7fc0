"""The public functions that take any graph and any model. gatviz/__init__.py lists them all."""
