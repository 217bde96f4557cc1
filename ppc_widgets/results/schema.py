"""What a saved result holds. This file alone defines the format; docs/file-format.md says how to change it."""

from .entry_types import ARRAY, FLAG, INTEGER, JSON, NUMBER, TEXT, DictOf, OrNone, Record, TupleOf

VERSION = 3

REPORT = Record(
    "Report",
    headline=TEXT,
    findings=TupleOf(TEXT),
    alert=FLAG,
    columns=TupleOf(TEXT),
    rows=TupleOf(TupleOf(TEXT)),
    notes=TupleOf(TEXT),
    coverage=TEXT,
)
UNIFORMITY = Record("Uniformity", values=ARRAY, distance=NUMBER, pvalue=NUMBER, band=NUMBER)
TRACE = Record("Trace", steps=ARRAY, walkers=ARRAY, samples=ARRAY, log_prob=OrNone(ARRAY))
DRAWS = Record(
    "Draws",
    values=ARRAY,
    weights=OrNone(ARRAY),
    log_prob=OrNone(ARRAY),
    strands=ARRAY,
    fields=DictOf(JSON),
    keyed=FLAG,
    discard=INTEGER,
    thin=INTEGER,
    dropped_walkers=TupleOf(INTEGER),
    tau=OrNone(ARRAY),
    trace=OrNone(TRACE),
    notes=TupleOf(TEXT),
)
COORDINATE = Record(
    "Coordinate", name=TEXT, values=ARRAY, unit_name=TEXT, is_row_order=FLAG, axis=OrNone(INTEGER), title=TEXT
)
GROUPING = Record("Grouping", name=TEXT, codes=ARRAY, labels=TupleOf(TEXT))
DATASET = Record(
    "Dataset",
    values=ARRAY,
    shape=TupleOf(INTEGER),
    present=OrNone(ARRAY),
    unit_name=TEXT,
    coordinates=TupleOf(COORDINATE),
    groupings=TupleOf(GROUPING),
    column_names=TupleOf(TEXT),
    name=TEXT,
)
COMPARISON = Record(
    "Comparison",
    key=TEXT,
    label=TEXT,
    group=OrNone(TEXT),
    real=ARRAY,
    synthetic=ARRAY,
    below=NUMBER,
    equal=NUMBER,
    above=NUMBER,
    error=NUMBER,
    pvalue=NUMBER,
    informative=FLAG,
    remark=TEXT,
    along=OrNone(TEXT),
)
FAULT = Record("Fault", key=TEXT, residuals=ARRAY, data_set=TEXT)
CHECK = Record(
    "CheckResult",
    reading=REPORT,
    run_notes=TupleOf(TEXT),
    observed=DATASET,
    draws=DRAWS,
    seed=INTEGER,
    settings=DictOf(JSON),
    family=TEXT,
    is_discrete=FLAG,
    is_normal=FLAG,
    fits_means=FLAG,
    comparisons=TupleOf(COMPARISON),
    pvalue=NUMBER,
    tensions=TupleOf(TEXT),
    faults=TupleOf(FAULT),
    uniformity=UNIFORMITY,
    mean_residuals=ARRAY,
    fitted_values=ARRAY,
    limits=ARRAY,
    signal=ARRAY,
    draw_index=ARRAY,
    per_draw=INTEGER,
    replicates=ARRAY,
    kept_per_draw=INTEGER,
    pointwise=ARRAY,
    fit_log_likelihood=ARRAY,
)
JOINT = Record(
    "JointResult",
    reading=REPORT,
    parts=DictOf(CHECK),
    comparisons=TupleOf(COMPARISON),
    pvalue=NUMBER,
    severity=NUMBER,
    tensions=TupleOf(TEXT),
    faults=TupleOf(FAULT),
)
CALIBRATION = Record(
    "CalibrationResult",
    reading=REPORT,
    names=TupleOf(TEXT),
    fitted=TupleOf(INTEGER),
    truths=ARRAY,
    status=ARRAY,
    scores=ARRAY,
    quantiles=ARRAY,
    has_likelihood=FLAG,
    truths_are_draws=FLAG,
    truths_doubt=TEXT,
    first_error=TEXT,
    seed=INTEGER,
    settings=DictOf(JSON),
    uniformities=DictOf(UNIFORMITY),
    sizes=DictOf(ARRAY),
    subjects=TupleOf(TEXT),
    pvalue=NUMBER,
    tensions=TupleOf(TEXT),
)
REFINEMENT = Record(
    "RefinementResult",
    reading=REPORT,
    draws=DRAWS,
    prior_draws=ARRAY,
    observed=ARRAY,
    summaries=ARRAY,
    tolerance=NUMBER,
    n_simulations=INTEGER,
    seed=INTEGER,
    settings=DictOf(JSON),
    doubts=TupleOf(TEXT),
)

RESULTS = {record.name: record for record in (CHECK, JOINT, CALIBRATION, REFINEMENT)}

# Fields that are deliberately not saved, as "Record.field". Each needs a default, which a loaded result gets.
LEFT_OUT: frozenset[str] = frozenset({"Draws.blobs"})
