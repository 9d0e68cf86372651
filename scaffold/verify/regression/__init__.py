"""`verify --all`: a few cases for each of a checkout's examples, held against a baseline of known faults."""
