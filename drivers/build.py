"""From the configuration's axes to their sources. A driver is imported only if it is used."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from drivers.block import Source
from drivers.settings import NidaqSettings, ReplaySettings, SourceSettings, UsbSettings
from drivers.sim.settings import SimSettings

if TYPE_CHECKING:
    from drivers.sim.axis import Cycle, Mechanics, SimAxis


class CycleTable(Protocol):
    def for_axis(self, name: str) -> "Cycle": ...


class SourcedAxis(Protocol):
    @property
    def source(self) -> SourceSettings: ...

    @property
    def lead_mm(self) -> float: ...

    @property
    def mechanics(self) -> "Mechanics": ...

    @property
    def cycle(self) -> CycleTable | None: ...


def _replay(axis: str, settings: ReplaySettings, has_cycle: bool) -> Source:
    from drivers.files.recording import Recording
    from drivers.replay import ReplaySource

    channel = None if settings.channel is None else str(settings.channel)
    recordings = [
        Recording(
            path,
            settings.rpm,
            rate_hz=settings.rate_hz,
            unit=settings.unit,
            channel=channel,
            has_cycle=has_cycle,
        )
        for path in settings.files
    ]
    return ReplaySource(recordings, axis, settings.pace)


def build_sources(axes: Mapping[str, SourcedAxis]) -> list[Source]:
    """Each axis is in exactly one of the sources. None is opened yet."""
    sources: list[Source] = []
    simulated: dict[str, SimAxis] = {}
    daq: dict[str, NidaqSettings] = {}
    usb: dict[str, UsbSettings] = {}
    for name, axis in axes.items():
        match axis.source:
            case ReplaySettings():
                sources.append(_replay(name, axis.source, axis.cycle is not None))
            case SimSettings():
                from drivers.sim import axis as sim

                cycle = axis.cycle.for_axis(name) if axis.cycle else None
                simulated[name] = sim.SimAxis(axis.source, axis.lead_mm, axis.mechanics, cycle)
            case NidaqSettings():
                daq[name] = axis.source
            case UsbSettings():
                usb[name] = axis.source
    if simulated:
        from drivers.sim.source import sim_sources

        sources += sim_sources(simulated)
    if daq:
        from drivers.nidaq.build import nidaq_sources

        sources += nidaq_sources(daq)
    if usb:
        from drivers.usb.source import usb_sources

        sources += usb_sources(usb)
    return sources
