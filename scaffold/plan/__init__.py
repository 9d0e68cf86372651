"""File changes as data, previewed as a patch or applied all at once."""
