"""The live page: a Panel component, and the session that answers it."""
