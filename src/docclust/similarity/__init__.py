"""Cosines between documents, and their nearest neighbours."""
