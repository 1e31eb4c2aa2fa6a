"""Every table reader returns numbers or raises InputError for a corrupt file."""

import json
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from support import make_rc_aircraft, make_rc_battery, make_rc_motor
from trimtab.aircraft.rc.propeller_map import read_map
from trimtab.aircraft.workshop.discharge import import_voltage_curve
from trimtab.aircraft.workshop.polars import import_polars
from trimtab.aircraft.workshop.thrust_stand import import_stand_log
from trimtab.lab.study import read_log
from trimtab.sim import InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore::trimtab.engine.errors.InputWarning")

AIRCRAFT = make_rc_aircraft(motors=[make_rc_motor()], battery=make_rc_battery())
INVALID_CELLS = [
    *("", " ", "0", "-1", "1e308", "-1e308", "1e-320", "nan", "inf", "1,5", "1.2.3", "5 %", "(2)"),
    *("12:30", "0:00:01", "99:59.9", "true", "#REF!", '"', "\n", "\r", "\0", ";", "\t", "٣", "²"),
    *(
        "2026-01-02",
        "01/02/03",
        "2026-01-02T25:00:00+99:99",
        "Total",
        "x (kW)",
        "(ms)",
        "[]",
        "7 mV",
    ),
]


def check_log_times(path):
    log = read_log(path)
    assert (np.diff(log.time_s) > 0).all()


SAMPLES = {
    "log": (check_log_times, "time_s,north_m,east_m,pitch\n0,1,2,0.1\n1,2,3,0.2\n2,3,5,0.1"),
    "game": (
        check_log_times,
        "tick,time_s,x,y,z,qx,qy,qz,qw,vX,vY,vZ,chainMassKg,univFx,univFy,univFz\n"
        "1,0.05,0,99,0,0,0,0,1,0,0,40,45,0,0,-4\n2,0.1,0,99,2,0,0,0,1,0,0,40,45,0,0,-4",
    ),
    "radio": (
        check_log_times,
        "Date,Time,GPS,Alt(m),Thr,TxBat(V)\n"
        "2026-01-01,10:00:00.000,60.1 5.1,3,0,8\n2026-01-01,10:00:00.500,60.2 5.1,4,9,8",
    ),
    "stand": (
        lambda path: import_stand_log(AIRCRAFT, path),
        "throttle,thrust (N),current,voltage\n0,0,0,12\n40,2,3,12\n80,6,9,11.5",
    ),
    "discharge": (
        lambda path: import_voltage_curve(AIRCRAFT, path),
        "Time (min),Voltage (V),Current (A)\n0,12.1,10\n3,10.9,10\n6,9.1,10",
    ),
    "charge": (
        lambda path: import_voltage_curve(AIRCRAFT, path),
        "soc,volts\n1,12.6\n0.5,11.4\n0,9.6",
    ),
    "dates": (
        check_log_times,
        "Time,Altitude (ft)\n2026-01-01 10:00:00,1\n2026-01-01 10:00:00,2\n2026-01-02 9:00:00,3",
    ),
    "dropout": (
        check_log_times,
        "Date,Time,RQly(%),VFAS(V),Capa(mAh),Alt(m),TxBat(V)\n2026-01-01,10:00:00,99,12,5,80,8\n"
        "2026-01-01,10:00:01,0,0,0,0,8\n2026-01-01,10:00:02,99,12,6,80,8",
    ),
    "sides": (
        lambda path: import_stand_log(AIRCRAFT, path),
        "ESC B (us),Thrust A (N),Thrust B (N),Power B (kW),Message\n"
        "1400,0,2,0.03,\n1600,0,4,0.06,\n1900,0,8,0.2,a, b",
    ),
    "used": (
        lambda path: import_voltage_curve(AIRCRAFT, path),
        "Used (Ah),Voltage (V),Current (A)\n0,11.5,-2\n0.2,11,-2\n0.4,9.6,-2",
    ),
    "map": (
        lambda path: json.dumps(read_map([path]), allow_nan=False),
        "J,CT,CP\n0.1,0.1,0.05\n0.2,0.09,0.05\n0.5,0.04,0.03",
    ),
    "polar": (
        lambda path: import_polars(AIRCRAFT, [path]),
        "Re = 0.2 e 6\nalpha,cl,cd,cm\n0,0,0.1,0\n5,0.5,0.1,-0.1\n10,1,0.2,-0.2\n15,0.9,0.3,0",
    ),
}


@pytest.mark.parametrize(("read", "text"), SAMPLES.values(), ids=SAMPLES)
def test_corrupt_cells_are_read_or_rejected(read, text):
    generator, path = random.Random(0), Path("table.csv")
    path.write_bytes(text.encode())
    read(path)
    for _ in range(150):
        rows = [line.split(",") for line in text.split("\n")]
        for _ in range(generator.randint(1, 3)):
            column = generator.randrange(len(rows[-1]))
            invalid_cell = generator.choice(INVALID_CELLS)
            for row in generator.choice([rows[1:], [generator.choice(rows)], rows[-1:]]):
                row[column : column + 1] = [invalid_cell]
        path.write_bytes("\n".join(map(",".join, rows)).encode())
        with suppress(InputError):
            read(path)


@pytest.mark.parametrize(("read", "text"), SAMPLES.values(), ids=SAMPLES)
def test_corrupt_bytes_are_read_or_rejected(read, text):
    generator, path = random.Random(1), Path("table.csv")
    for _ in range(60):
        data = bytearray(text.encode(generator.choice(["utf-8", "utf-8", "utf-16"])))
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(data))
            data[start : start + generator.randrange(4)] = generator.randbytes(
                generator.randrange(2)
            )
        path.write_bytes(data[: generator.choice([None, generator.randrange(len(data))])])
        with suppress(InputError):
            read(path)
