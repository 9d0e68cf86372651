"""Puts any text safely into Markdown and into JUnit XML."""
