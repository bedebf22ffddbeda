"""Units of measure, each as a multiple of its dimension's base unit."""

from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    dimension: str
    size: Fraction


# Currencies and temperature scales don't convert by a factor, so each is a dimension.
_TABLE = {
    "length": "0.001 mm millimetre millimeter, 0.01 cm centimetre centimeter, 1 m metre meter, "
    "1000 km kilometre kilometer, 0.0254 inch inches, 0.3048 ft foot feet, 0.9144 yd yard, "
    "1609.344 mi mile",
    "mass": "0.001 mg milligram, 1 g gram, 1000 kg kilogram kilo, 1000000 tonne, "
    "28.349523125 oz ounce, 453.59237 lb pound",
    "time": "0.001 ms millisecond, 1 s sec second, 60 min minute, 3600 h hr hour, 86400 day, "
    "604800 week, 2629800 month, 31557600 yr year, 315576000 decade",
    "volume": "0.001 ml millilitre milliliter, 1 l litre liter, 3.785411784 gal gallon",
    "speed": "1 m/s, 1000 km/s, 5/18 km/h kph, 0.44704 mph",
    "share": "0.01 % percent pct",
    "angle": "1 ° deg degree",
    "celsius": "1 °c celsius",
    "fahrenheit": "1 °f fahrenheit",
    "dollar": "1 $ usd dollar, 0.01 ¢ cent",
    "euro": "1 € eur euro",
    "sterling": "1 £ gbp",
    "yen": "1 ¥ jpy yen",
    "rupee": "1 ₹ inr rupee",
}


def _units() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for dimension, entries in _TABLE.items():
        for size, *names in map(str.split, entries.split(", ")):
            plurals = [name + "s" for name in names if len(name) > 2 or name in ("lb", "hr", "yr")]
            units |= dict.fromkeys(names + plurals, Unit(dimension, Fraction(size)))
    return units


UNITS = _units()
PERCENT = UNITS["%"]


def unit_named(name: str) -> Unit | None:
    # "5 M" is molar or millions, "5 G" is no mass, and the M of "5 Mg" is mega.
    if name in ("M", "G", "S", "H", "Mg", "Mm", "Ms", "Ml", "ML"):
        return None
    name = name.lower().replace(" ", "")
    scale = name.removeprefix("degrees")
    return UNITS.get(name) or UNITS.get(scale) or UNITS.get("°" + scale if scale != name else "")
