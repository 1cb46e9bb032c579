"""Exercise 1: add a rule.

Send requests about parcels and deliveries to a new category, "Shipping", and get John's "I can't
sign in" to Authentication. Whatever worked before must still work.

    pytest exercises -k e01
"""

from shared import Category

CATEGORIES = [
    Category("Authentication", keywords=["password", "login"]),
    Category("Payment", keywords=["payment", "invoice"]),
    Category("Performance", keywords=["slow", "performance"]),
    Category("Other"),
]
