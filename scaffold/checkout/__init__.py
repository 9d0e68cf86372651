"""What a CATCCOS tree holds, and the places where an operator registers in it."""
