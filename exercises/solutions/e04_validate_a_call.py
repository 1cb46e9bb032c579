"""One answer to exercise 4."""

from pydantic import BaseModel, Field, ValidationError


class AddSeats(BaseModel, strict=True, extra="forbid"):
    count: int = Field(ge=1, le=50)


def seats_asked_for(arguments: str) -> int | None:
    try:
        return AddSeats.model_validate_json(arguments).count
    except ValidationError:
        return None
