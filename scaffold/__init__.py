"""Generate, wire and verify fused compute-communication operators for CATCCOS."""

__version__ = "0.1.0"
