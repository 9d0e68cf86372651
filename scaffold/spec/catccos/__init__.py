"""The keys of a CATCCOS operator's spec, and the rules that turn their values into an Operator."""
