"""Attention that was recorded elsewhere."""
