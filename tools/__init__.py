"""Scripts for this repository's maintainers. They are not shipped."""
