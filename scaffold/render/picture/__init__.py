"""The picture in an operator's README: what each rank holds after each stage, and how the stages overlap."""
