"""Merges hand edits with regenerated text. It works on strings, and knows nothing of trees."""
