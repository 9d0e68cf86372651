"""What the templates are told. `operator` gathers it from the modules beside it, one for each subject."""
