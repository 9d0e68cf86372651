"""What each kernel skeleton keeps in the symmetric buffer and in the workspace."""
