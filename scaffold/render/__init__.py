"""An operator and a checkout in, the text of its files and registry entries out."""
