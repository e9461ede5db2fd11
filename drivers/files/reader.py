"""Any recording as a stream of blocks, with every failure turned into an `InputError`."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from drivers.block import Block
from drivers.errors import InputError
from drivers.files.imported import read_imported
from drivers.files.limits import check_rate, check_rpm
from drivers.files.own_tdms import is_own_tdms, read_own_tdms
from drivers.files.recording import Recording
from drivers.files.stated import settle
from drivers.files.table import Unreadable

BLOCK_S = 0.1


def read_blocks(recording: Recording, axis: str) -> Generator[Block]:
    """Blocks of at most `BLOCK_S`, counted from `start_s`. The first has samples."""
    path = recording.path
    try:
        yield from _read(recording, axis)
    except Unreadable as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        cause = error.strerror or "Damaged or cut short"
        raise InputError(f"{path}: {cause}. Check the path and the file.") from None
    except MemoryError:
        raise InputError(
            f"{path}: it does not fit in memory. Save it as WAV, TDMS or NPY, which are streamed."
        ) from None
    except Exception as error:
        # Each format's library has its own ways to fail on a damaged file.
        cause = f"{type(error).__name__}: {str(error)[:120]!r}"
        raise InputError(
            f"{path}: cannot be read as {path.suffix or 'text'} ({cause}).\n"
            "Check that it is complete and has the right extension, or export it again."
        ) from error


def _read(recording: Recording, axis: str) -> Iterator[Block]:
    check_rpm(recording.rpm)
    read = read_own_tdms if is_own_tdms(recording.path) else read_imported
    if not recording.path.stat().st_size:
        raise Unreadable("it is empty. Export or record it again.")
    origin = None
    for start_s, block in _with_times(read(recording, axis)):
        first = max(0, round(((recording.start_s or 0) - start_s) * block.rate_hz))
        end = len(block)
        if recording.end_s is not None:
            end = min(end, round((recording.end_s - start_s) * block.rate_hz))
        if origin is None and first < end:
            origin, block = block.index + first, replace(block, gap=None)
        if origin is not None and end >= 0:
            rpm = _stated_rpm(recording, block, axis)
            block = replace(block, index=block.index - origin, rpm=rpm, file=str(recording.path))
            size = round(BLOCK_S * block.rate_hz)
            for start in range(first, max(end, 1), size):
                yield block.part(start, min(start + size, end))
        if end < len(block):
            break
    if origin is None:
        if recording.start_s or recording.end_s is not None:
            raise Unreadable("it has no samples between start_s and end_s. Check its length.")
        raise Unreadable("it holds no samples. Export or record it again.")


def _with_times(blocks: Iterator[Block]) -> Iterator[tuple[float, Block]]:
    """Each block after the second at which it starts. The rate may change along the way."""
    index, time_s = 0, 0.0
    for block in blocks:
        check_rate(block.rate_hz)
        time_s += (block.index - index) / block.rate_hz
        yield time_s, block
        index, time_s = block.index + len(block), time_s + len(block) / block.rate_hz


def _stated_rpm(recording: Recording, block: Block, axis: str) -> float | None:
    if block.tracks[axis].position_mm is not None or not len(block):
        return None
    rpm = settle([block.rpm] if block.rpm else [], recording.rpm, "--rpm", "rpm")
    if rpm is None and not recording.has_cycle:
        raise Unreadable(
            "it has no position_mm, so the screw's speed must be stated.\n"
            "Give --rpm, such as --rpm 600 (in a manifest or the configuration: rpm)."
        )
    check_rpm(rpm)
    return rpm
