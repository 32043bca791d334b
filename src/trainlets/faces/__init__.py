"""From photos to a store of faces, and its splits."""

# Of a study's faces, which are gray, and of any others by default.
SIDE = 128


def face_shape(size: int, colour: bool) -> tuple[int, ...]:
    return (size, size, 3) if colour else (size, size)
