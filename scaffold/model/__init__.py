"""What an operator is: frozen values, with no file format and no checkout in sight."""
