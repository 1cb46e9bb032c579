"""Side trips: the same job in other shapes."""
