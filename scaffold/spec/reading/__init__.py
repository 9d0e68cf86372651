"""From a file to checked values, for every kind of spec: the text, its YAML, and the kinds of value that keys take."""
