"""One answer to exercise 3."""

SCHEMA = {
    "type": "function",
    "function": {
        "name": "change_plan",
        "description": "Move an account to another plan.",
        "parameters": {
            "type": "object",
            "properties": {
                "username": {"type": "string"},
                "plan": {"type": "string", "enum": ["Basic", "Premium", "Enterprise"]},
                "seats": {"type": "integer", "minimum": 1},
            },
            "required": ["username", "plan"],
            "additionalProperties": False,
        },
    },
}
