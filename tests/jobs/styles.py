"""Ways in which people write a model, as notebook cells.

Each defines `mean(theta)`, which must equal `theta[0] * x`, or `simulate(theta, rng)`. Beside it stands what the note
must say where workers cannot be used; the rest must reach them.
"""

SETUP = """
import ctypes, functools, importlib, itertools, multiprocessing, os, random, sqlite3, subprocess, sys, threading, time
from pathlib import Path
import numpy as np, pandas as pd
from ppc_widgets import Normal, check
%load_ext ppc_widgets

x = np.linspace(0.1, 1, 40)
y = np.random.default_rng(0).normal(2 * x, 0.1)
chain = np.random.default_rng(1).normal(2, 0.02, (500, 1))

def model(theta):
    time.sleep(0.001)
    return Normal(mean(theta), 0.1)

def slow_simulate(theta, rng):
    time.sleep(0.001)
    return simulate(theta, rng)

def own_module(name, source):
    Path("code").mkdir(exist_ok=True)
    Path("code", f"{name}.py").write_text(source)
    sys.path.insert(0, os.path.abspath("code"))
    sys.modules.pop(name, None)
    importlib.invalidate_caches()
    return importlib.import_module(name)
"""
DIFFER, SCRATCH, FAIL, UNSENT = "other numbers", "scratch file,", "a worker", "cannot be sent"
EITHER = None

MODELS = {
    "a function of globals": ("", "def mean(theta): return theta[0] * x"),
    "a closure": ("", "mean = (lambda grid: lambda theta: theta[0] * grid)(x.copy())"),
    "a partial": ("", "mean = functools.partial(lambda theta, grid: theta[0] * grid, grid=x)"),
    "a method": (
        "",
        """
class Base:
    def shape(self): return x
class Line(Base):
    def __init__(self): self.gain = 1.0
    def __call__(self, theta): return self.gain * theta[0] * super().shape()
mean = Line()
""",
    ),
    "a function that changes theta": ("", "def mean(theta): theta *= 2; return theta[0] / 2 * x"),
    "a refilled array": ("", "buffer = np.zeros(40)\ndef mean(theta): buffer[:] = theta[0] * x; return buffer"),
    "a view of a refilled array": (
        DIFFER,
        "buffer = np.zeros(80); half = buffer[:40]\ndef mean(theta): buffer[:40] = theta[0] * x; return half",
    ),
    "a refilled Series": ("", "buffer = pd.Series(x)\ndef mean(theta): buffer[:] = theta[0] * x; return buffer"),
    "a refilled list": ("", "buffer = [0.0] * 40\ndef mean(theta): buffer[:] = theta[0] * x; return buffer"),
    "a buffer that C fills": (
        UNSENT,
        """
buffer = np.zeros(40); pointer = buffer.ctypes.data_as(ctypes.c_void_p)
def mean(theta):
    values = theta[0] * x
    ctypes.memmove(pointer, values.ctypes.data, 320)
    return buffer
""",
    ),
    "a new-style SciPy distribution": (
        "",
        "import scipy.stats as s; one = s.Normal(mu=1, sigma=2)\ndef mean(theta): return theta[0] * x * one.mean()",
    ),
    "a cached helper": (FAIL, "@functools.cache\ndef grid(): return x\ndef mean(theta): return theta[0] * grid()"),
    "a lock": (UNSENT, "guard = threading.Lock()\ndef mean(theta):\n    with guard: return theta[0] * x"),
    "an open database": (
        UNSENT,
        """
database = sqlite3.connect(":memory:")
def mean(theta): return database.execute("select ?", [theta[0]]).fetchone()[0] * x
""",
    ),
    "state that pickling drops": (
        DIFFER,
        """
class Line:
    gain = 1.1
    def __getstate__(self): return {}
    def __call__(self, theta): return self.gain * theta[0] * x
mean = Line(); mean.gain = 1.0
""",
    ),
    "a module's global": (
        "",
        """
plain = own_module("plain", "GAIN = 1.1\\ndef mean(theta, x): return GAIN * theta[0] * x"); plain.GAIN = 1.0
def mean(theta): return plain.mean(theta, x)
""",
    ),
    "a module's global behind a cache": (
        DIFFER,
        """
cached = own_module("cached", "import functools\\nGAIN = 1.1\\n@functools.cache\\ndef gain(): return GAIN")
cached.GAIN = 1.0
def mean(theta): return cached.gain() * theta[0] * x
""",
    ),
    "an import inside the function": (
        DIFFER,
        """
own_module("late", "GAIN = 1.1").GAIN = 1.0
def mean(theta):
    import late
    return late.GAIN * theta[0] * x
""",
    ),
    "a module that workers cannot find": (
        FAIL,
        """
lost = own_module("lost", "import threading\\nGUARD = threading.Lock()\\ndef one(): return 1.0")
os.remove("code/lost.py")
def mean(theta): return lost.one() * theta[0] * x
""",
    ),
    "astropy's default cosmology": (
        DIFFER,
        """
from astropy.cosmology import default_cosmology
default_cosmology.set("WMAP7")
def mean(theta): return theta[0] * x * (default_cosmology.get().H0.value / 70.4)
""",
    ),
    "JAX in double precision": (
        DIFFER,
        """
import jax
jax.config.update("jax_enable_x64", True)
mean = jax.jit(lambda theta: theta[0] * jax.numpy.asarray(x))
""",
    ),
    "state in a C library": (
        DIFFER,
        """
os.putenv("LINE_GAIN", "1")
def mean(theta): return theta[0] * x * (1.0 if ctypes.CDLL(None).getenv(b"LINE_GAIN") else 1.1)
""",
    ),
    "a scratch file": (
        SCRATCH,
        """
def mean(theta):
    np.save("scratch.npy", theta)
    return np.load("scratch.npy")[0] * x
""",
    ),
    "a program's output file": (
        SCRATCH,
        """
def mean(theta):
    os.system(f"echo {float(theta[0])!r} > output.txt")
    return float(Path("output.txt").read_text()) * x
""",
    ),
    "a temporary file and a log": (
        "",
        """
import tempfile
def mean(theta):
    with tempfile.NamedTemporaryFile() as file, open("calls.log", "a") as log:
        log.write("called\\n"); file.write(theta.tobytes()); file.flush()
        return np.fromfile(file.name)[0] * x
""",
    ),
    "a memory map": (
        "",
        """
np.save("table.npy", np.outer(np.arange(9000), x)); table = np.load("table.npy", mmap_mode="r")[1:]
def mean(theta): return theta[0] * table[0]
""",
    ),
    "a pool of its own": (
        EITHER,
        """
def same(value): return value
def mean(theta):
    if theta[0] > 2.04:
        with multiprocessing.get_context("fork").Pool(1) as pool: return pool.map(abs, theta)[0] * x
    return theta[0] * x
""",
    ),
}

SIMULATORS = {
    "the generator given": ("", "def simulate(theta, rng): return rng.normal(theta[0] * x, 0.1)"),
    "a generator of its own": (
        "",
        "own = np.random.default_rng()\ndef simulate(theta, rng): return own.normal(theta[0] * x, 0.1)",
    ),
    "np.random": ("", "def simulate(theta, rng): return np.random.normal(theta[0] * x, 0.1)"),
    "np.random at some draws": (
        "",
        "def simulate(theta, rng): return (np.random if theta[0] > 2.02 else rng).normal(theta[0] * x, 0.1)",
    ),
    "np.random and a lock": (
        UNSENT,
        "lock = threading.Lock()\ndef simulate(theta, rng): return np.random.normal(theta[0] * x, .1 + lock.locked())",
    ),
    "numba's np.random": (
        "",
        """
import numba
if "noise" not in globals():
    noise = numba.njit(lambda count: np.random.randn(count))
def simulate(theta, rng): return theta[0] * x + 0.1 * noise(40)
""",
    ),
    "a seed counter": (
        DIFFER,
        """
seed = 0
def simulate(theta, rng):
    global seed
    seed += 1
    return np.random.default_rng(seed).normal(theta[0] * x, 0.1)
""",
    ),
    "an iterator of seeds": (
        "own process",
        """
seeds = iter(range(10**6))
def simulate(theta, rng): return np.random.default_rng(next(seeds)).normal(theta[0] * x, 0.1)
""",
    ),
    "a JAX key": (
        DIFFER,
        """
import jax
key = jax.random.key(0)
def simulate(theta, rng):
    global key
    key, used = jax.random.split(key)
    return theta[0] * x + 0.1 * np.asarray(jax.random.normal(used, (40,)))
""",
    ),
    "celerite2, not yet computed": (
        "",
        """
import celerite2
process = celerite2.GaussianProcess(celerite2.terms.RealTerm(a=1e-4, c=1.0))
def simulate(theta, rng):
    process.compute(x, yerr=0.1)
    return theta[0] * x + process.sample()
""",
    ),
}
