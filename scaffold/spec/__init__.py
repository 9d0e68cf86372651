"""Users' input (spec files, flags, shape tables) in, validated model values out."""
