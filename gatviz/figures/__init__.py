"""Figures for a paper, and the colours and marks that they share with the page."""
