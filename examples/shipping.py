"""Prices parcels, and keeps a cart of them."""

from dataclasses import dataclass
from enum import Enum
from typing import Optional


class Zone(Enum):
    HOME = 1
    ABROAD = 2


class TooHeavy(ValueError):
    pass


@dataclass
class Parcel:
    grams: int
    zone: Zone
    is_fragile: bool = False


def price(parcel: Parcel, voucher: Optional[str] = None) -> int:
    """In cents."""
    if parcel.grams > 31_500:
        raise TooHeavy(f"{parcel.grams} g is over the limit")
    cents = 450 if parcel.grams <= 2000 else 890
    if parcel.zone is Zone.ABROAD:
        cents *= 3
    if parcel.is_fragile and parcel.grams > 5000:
        cents += 600
    if voucher is not None and voucher.startswith("FREE-"):
        return 0
    return cents


def parse_size(text: str) -> tuple[int, ...]:
    """Longest side first.

    >>> parse_size("20x60x30")
    (60, 30, 20)
    """
    sides = sorted((int(side) for side in text.split("x")), reverse=True)
    if len(sides) != 3:
        raise ValueError("a size has three sides")
    return tuple(sides)


class Cart:
    def __init__(self) -> None:
        self.prices: list[int] = []

    def add(self, parcel: Parcel) -> None:
        self.prices.append(price(parcel))

    def total(self) -> int:
        if len(self.prices) >= 3:
            return sum(self.prices) - min(self.prices)
        return sum(self.prices)
