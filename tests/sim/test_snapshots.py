"""Damaged, unknown and refused snapshots, and edits that fail."""

import gzip
import io
import random
from compression import zstd
from pathlib import Path

import msgpack
import pytest

from support import make_block, make_craft
from trimtab.sim import InputError, Simulation, snapshots
from trimtab.sim.frames import (
    FrameError,
    TruncatedFrameError,
    decode_frame,
    encode_frame,
    read_frame,
)

FORMAT_1 = gzip.decompress((Path(__file__).parents[1] / "stored/blocks-1.snapshot.gz").read_bytes())


def start_trainer():
    sim = Simulation()
    sim.spawn("trainer", altitude_m=200, climb_mps=3)
    return sim


def pack_state(state):
    frame = encode_frame(msgpack.packb(state))
    return msgpack.packb({"trimtab": "snapshot", "format": 2, "frame": frame})


def test_1000_single_bit_flips_all_raise():
    packed = start_trainer().snapshot()
    header_bits = range(8 * 64)
    other_bits = random.Random(0).sample(range(8 * 64, 8 * len(packed)), 1000)
    for bit in (*header_bits, *other_bits):
        damaged = bytearray(packed)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(InputError):
            Simulation.restore(bytes(damaged))


def test_frame_payload_is_standard_zstd():
    assert zstd.decompress(encode_frame(b"payload")[16:]) == b"payload"


def test_frames_are_read_in_sequence_and_truncation_is_distinguished():
    payloads = [b"", random.Random(0).randbytes(300_000), bytes(10**6)]
    file = io.BytesIO(b"".join(map(encode_frame, payloads)))
    assert [read_frame(file) for _ in range(4)] == [*payloads, None]
    frame = encode_frame(b"payload")
    for size in range(1, len(frame)):
        with pytest.raises(TruncatedFrameError):
            decode_frame(frame[:size])
    with pytest.raises(FrameError, match="not exactly one frame"):
        decode_frame(frame + b"\0")


def test_frame_above_size_limit_is_not_decompressed():
    with pytest.raises(FrameError, match=r"1,000,000 bytes .* the limit is 1,000"):
        decode_frame(encode_frame(bytes(10**6)), max_bytes=1000)


def get_last_root(state):
    return state["aircraft"][-1]["entities"]["root"]


OWNERS = [
    lambda state: state,
    lambda state: state["fmc_cache"],
    lambda state: state["aircraft"][-1],
    lambda state: state["aircraft"][-1]["entities"],
    lambda state: state["aircraft"][0]["model"]["body"],
    get_last_root,
    lambda state: get_last_root(state)["channels"],
    lambda state: get_last_root(state)["sails"][0][1],
]


@pytest.mark.parametrize("get_owner", OWNERS)
@pytest.mark.parametrize("stored_format", [1, 2])
def test_unknown_or_missing_field_raises_and_changes_no_state(get_owner, stored_format):
    sim = start_trainer()
    plane, before = sim.aircraft[0], sim.snapshot()
    if stored_format == 1:
        state, pack = msgpack.unpackb(FORMAT_1), msgpack.packb
    else:
        state, pack = snapshots.capture_state(Simulation.restore(FORMAT_1)), pack_state
    owner = get_owner(state)
    owner["surplus"] = bytes(8)
    with pytest.raises(InputError, match="unknown field 'surplus'"):
        sim.rewind(pack(state))
    del owner["surplus"]
    owner.popitem()
    with pytest.raises(InputError):
        sim.rewind(pack(state))
    assert sim.aircraft == [plane] and sim.snapshot() == before


def test_rejected_format_1_snapshot_changes_no_state():
    sim = start_trainer()
    before, refusal_count = sim.snapshot(), 0
    offsets = [
        FORMAT_1.rindex(b"\xa5parts") + 1,
        *random.Random(1).sample(range(len(FORMAT_1)), 8),
    ]
    for offset in offsets:
        damaged = bytearray(FORMAT_1)
        damaged[offset] ^= 1
        try:
            sim.rewind(bytes(damaged))
        except InputError:
            refusal_count += 1
        else:  # format 1 has no checksum
            sim.rewind(before)
        assert sim.snapshot() == before
    assert refusal_count


@pytest.mark.parametrize("key", ["format", "schema"])
def test_later_format_or_schema_requests_upgrade(key):
    with pytest.raises(InputError, match="upgrade Trimtab"):
        Simulation.restore(pack_state(snapshots.capture_state(start_trainer()) | {key: 999}))


def test_simulation_is_rebuilt_from_separately_captured_parts():
    sim, copy = Simulation.restore(FORMAT_1), Simulation("desert")
    version = snapshots.capture_state(sim)["schema"]
    snapshots.restore_world(copy, sim.world.plain())
    snapshots.restore_values(copy, snapshots.capture_values(sim), version)
    for plane in reversed(sim.aircraft):
        definition = snapshots.parse_definition(snapshots.capture_definition(plane.definition))
        snapshots.restore_aircraft(copy, snapshots.capture_aircraft(plane), definition, version)
    sim.run(1)
    copy.run(1)
    assert copy.snapshot() == sim.snapshot()


@pytest.mark.parametrize(
    ("aircraft", "start"),
    [
        ("park-trainer", {"altitude_m": 50, "speed_mps": 200}),
        (make_craft(make_block("air", (0, 0, 0))), {}),
    ],
)
def test_failed_first_spawn_changes_no_state(aircraft, start):
    sim = Simulation()
    before = sim.snapshot()
    with pytest.raises(InputError):
        sim.spawn(aircraft, **start)
    assert (sim.aircraft, sim.step_rate_hz, sim.snapshot()) == ([], 40, before)


@pytest.mark.parametrize("huge", [10**400, -(10**400)], ids=["positive", "negative"])
def test_overflowing_integer_raises_for_every_numeric_argument(huge, tmp_path):
    sim = start_trainer()
    plane, before = sim.aircraft[0], sim.snapshot()
    for call in [
        lambda: Simulation(seed=huge),
        lambda: sim.run(huge),
        lambda: sim.tick(huge),
        lambda: sim.step(huge),
        lambda: sim.spawn_many("trainer", huge),
        lambda: sim.spawn("trainer", altitude_m=huge),
        lambda: sim.add_processor(print, huge),
        lambda: sim.record(tmp_path / "huge.rec", huge),
        lambda: sim.reload({"base": "overworld", "universal_drag_per_s": huge}),
        lambda: sim.remove(huge),
        lambda: sim.fleet.__setitem__("throttle", huge),
        lambda: setattr(plane.controls, "throttle", huge),
        lambda: plane.add_payload(huge),
        lambda: plane.add_payload(1, (huge, 0, 0)),
        lambda: plane.add_payload(1, huge),
        lambda: plane.add_block("stone", (huge, 0, 0)),
        lambda: plane.remove(huge),
        lambda: plane.autopilot.engage(altitude_m=huge),
        lambda: plane.autopilot.fly_to([(huge, 0)]),
        lambda: plane.fmc.enter_weight(huge),
        lambda: plane.fmc.init_propeller(huge, 4),
        lambda: plane.fmc.solve_max_cruise(huge, 36, 20, 1, 30, 256),
    ]:
        with pytest.raises(InputError):
            call()
    assert sim.snapshot() == before
