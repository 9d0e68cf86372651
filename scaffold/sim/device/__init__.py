"""The device check: finds in a simulated build what bisheng is known to reject. docs/device-check.md has the rules."""

from scaffold.sim.device.check import check_device_code
from scaffold.sim.device.rules import DeviceFinding, DeviceRule

__all__ = ["DeviceFinding", "DeviceRule", "check_device_code"]
