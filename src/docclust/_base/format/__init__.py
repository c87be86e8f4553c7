"""The saved file: its container, and the kinds of field that schemas are made of."""
