"""What CATCCOS's own examples compute. A description and an example's code together give that example's spec."""
