"""What the tool made in a tree, and what people have changed in it since."""
