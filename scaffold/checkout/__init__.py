"""What a CATCCOS tree holds, and the places where an operator registers in it."""

from scaffold.checkout.collisions import collisions
from scaffold.checkout.isolate import isolate
from scaffold.checkout.points import TouchPoints
from scaffold.checkout.points.base import Block, Entry, TouchPoint
from scaffold.checkout.tree import Checkout

__all__ = ["Block", "Checkout", "Entry", "TouchPoint", "TouchPoints", "collisions", "isolate"]
