"""The tank calculator.

>>> str(calculate(Order(rate="1.5 L/ha", tank="15 L", water="300 L/ha")).per_tank)
'75 ml'
"""

from fieldassist.tank.calculator import calculate, excess
from fieldassist.tank.mix import Mix
from fieldassist.tank.order import Order, TankError, Unclear

__all__ = ["Mix", "Order", "TankError", "Unclear", "calculate", "excess"]
