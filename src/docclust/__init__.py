"""Group, name and browse text documents."""
