"""One answer to exercise 1."""

from shared import Category

CATEGORIES = [
    Category("Authentication", keywords=["password", "login", "sign in"]),
    Category("Payment", keywords=["payment", "invoice"]),
    Category("Shipping", keywords=["parcel", "deliver"]),  # Before "slow" can claim it.
    Category("Performance", keywords=["slow", "performance"]),
    Category("Other"),
]
