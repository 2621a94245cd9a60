"""Users' bots: Python classes, and programs in any language."""
