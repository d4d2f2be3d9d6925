"""The forms in which a secret shows once it has been encoded."""

import base64
from collections.abc import Iterator


def base64_forms(data: bytes) -> Iterator[str]:
    """In both alphabets, wherever it stands in a longer text that was encoded."""
    for skipped in range(3):
        whole_groups = data[skipped : len(data) - (len(data) - skipped) % 3]
        yield base64.b64encode(whole_groups).decode()
        yield base64.urlsafe_b64encode(whole_groups).decode()


def encoded_forms(data: bytes) -> set[bytes]:
    """As it is, in hex and in base64."""
    forms = (data.hex(), data.hex().upper(), *base64_forms(data))
    return {data, *(form.encode() for form in forms)}
