"""What each kind of quantisation adds to an operator: its tensors, its steps and its conditions."""
