"""A user's torch module, run on a private copy while its attention is recorded."""
