"""Trees of documents."""
