"""The magics and the panel in a real kernel."""

import psutil
import pytest

from tests.helpers import wait_until
from tests.notebook.live_kernel import LINE, LINE_FIT, LiveKernel

SLOW = f"%%ppcheck sampler --data y --out job -n 100000\ntime.sleep(0.002)\n{LINE}"


def test_the_magic_gives_the_functions_numbers_and_leaves_a_record(kernel):
    cell = kernel.run(
        f"%%ppcheck sampler.get_chain()[100:, :] --data 'y + 0' --x x -n 300 --seed 3 --out job  # note\n{LINE}"
    )
    kernel.wait_for_text(cell, "Finished: 300")
    kernel.run("import ppc_widgets as ppc")
    same = f"ppc.check(sampler.get_chain()[100:], y, lambda theta: ppc.{LINE}, x=x, n_replicates=300, rng=3)"
    assert kernel.value(f"np.array_equal(job.result().synthetic, {same}.synthetic)")
    record = kernel.record(cell)
    assert set(record) == {"text/html", "image/png", "text/plain"}
    assert "periodogram" in record["text/plain"]


def test_the_body_reads_the_notebooks_names_and_changes_none(kernel):
    kernel.run(
        "import ppc_widgets as ppc; named = ppc.Draws(sampler, names=['m', 'b']); m = 'mine'; Poisson = ppc.Normal"
    )
    kernel.run("def skew(data): return 7.0")
    for flag in ("", "--vectorize"):
        kernel.run(
            f"%%ppcheck named --data y --stats chi2, skew -n 64 --out job --wait {flag}\n"
            f"yerr = {{1: 1.0}}[1]\nPoisson(m * x + b, yerr)"
        )
        assert kernel.value(
            "(m, len(yerr), 'b' in dir(), list(job.result()), float(job.result()['skew'].real[0]))"
        ) == ("mine", 60, False, ["chi2", "skew"], 7)
        assert kernel.value("float(job.result()['chi2'].real.mean())") < 1.5


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (f"%%ppcheck sampler\n{LINE}", "--data is required"),
        (f"%%ppcheck sampler --data why\n{LINE}", "name 'why' is not defined"),
        (f"%%ppcheck sampler --data y --bogus\n{LINE}", "--bogus"),
        (f"%%ppcheck sampler --data y --stats meen\n{LINE}", "no statistic 'meen'"),
        (f"%%ppcheck sampler --data y --discard 9999\n{LINE}", "leave none"),
        ("%%ppcheck sampler --data y\nmean = 1", "must end with an expression"),
        ("%%ppcheck sampler --data y\n1\nNormal(", "line 3"),
        ("%ppcheck sampler", "--data is required"),
        (f"%%ppcheck sampler --dta y\n{LINE}", "Did you mean --data? The flags are --data, --x, --groups"),
        (f"%%ppcheck sampler --data y - 5\n{LINE}", "no flag -"),
        (f"%%ppcheck sampler --data y --seed -1\n{LINE}", "--seed is -1"),
        (f"%%ppcheck sampler --data y -n 0\n{LINE}", "-n is 0"),
        ("%%ppcheck --data y\nm, b = theta\nNormal(m * x + b, 1)", "Line 2 uses theta, but no CHAIN"),
        ("%%ppcheck sampler --data y\nslop, b = theta\nNormal(slope * x + b, 1)", "Is one of them mistyped?"),
        ("%%ppcheck keyed --data y\nm, b = theta\nNormal(m * x + b, 1)", "a dict under parameter_names"),
        (f"%%ppcalibrate sampler\n{LINE}", "--log-prob or --fit"),
    ],
)
def test_a_mistake_is_a_one_line_usage_error(kernel, code, words):
    kernel.run(
        "slope = 2.0; keyed = emcee.EnsembleSampler(4, 2, lambda theta: -theta['m'] ** 2, parameter_names=['m', 'b'])\n"
        "keyed.run_mcmc(np.random.randn(4, 2), 5);"
    )
    (line,) = kernel.run(code).text.strip().splitlines()
    assert line.startswith("UsageError")
    assert words in line


def test_covariates_are_named_as_written_and_priors_are_not_fitted(kernel):
    kernel.run("from scipy import stats; table = {'air mass': np.cos(9 * x)}; priors = {'level': stats.norm(2, 1)}")
    kernel.run(f"%%ppcheck sampler --data y --x x, table['air mass'] -n 64 --out job --wait\n{LINE}")
    assert {"trend[x]", "trend[air mass]"} <= set(kernel.value("list(job.result())"))
    for line, body in (("priors", "Normal(level, yerr)"), ("sampler --not-fitted", LINE)):
        assert "Error" not in kernel.run(f"%%ppcheck {line} --data y -n 64 --out job --wait\n{body}").text
        assert kernel.value("job.result().settings['fitted']") is False


def test_an_error_shows_the_users_lines_and_theta(kernel):
    kernel.run("def helper(theta):\n    return {}['<i>key']")
    cell = kernel.run("%%ppcheck sampler --data y\nscale = 1\nNormal(helper(theta), scale)")
    shown = kernel.wait_for_text(cell, "Failed")
    for part in (
        "at theta = [",
        "line 3",
        "Normal(helper(theta), scale)",
        "Cell In[",
        "return {}['&lt;i&gt;key']",
        "KeyError",
    ):
        assert part in shown
    assert "KeyError" in kernel.record(cell)["text/plain"]


def test_pause_stop_more_and_views(kernel):
    cell = kernel.run(SLOW)
    kernel.wait_for_text(cell, ", about ")
    kernel.click(cell, "Pause")
    kernel.wait_for_text(cell, "Paused")
    kernel.click(cell, "Resume")
    kernel.wait_for_text(cell, "Running")
    kernel.click(cell, "Stop")
    kernel.wait_for_text(cell, "Stopped: ")
    done, frames = kernel.value("job.result().n_replicates"), len(kernel.frame_times)
    assert "Stopped after" in kernel.record(cell)["text/plain"]
    kernel.change(cell, {"selected_index": 2}, _model_name="TabModel")
    kernel.wait_for(lambda: len(kernel.frame_times) > frames)
    assert kernel.value("job.result().n_replicates") == done
    kernel.click(cell, "More replicates")
    kernel.wait_for_text(cell, f"of {done + 100_000:,}")


def test_prints_stay_in_their_own_place_and_plots_are_unharmed(kernel):
    cell = kernel.run(
        SLOW.replace("time.sleep", "import warnings; print('chatter'); warnings.warn('careful'); time.sleep")
    )
    assert kernel.wait_for_text(cell, "careful").count("chatter") == 1
    assert kernel.run("time.sleep(0.5); print('mine')").text == "mine\n"
    assert cell.text == ""
    assert kernel.value("'matplotlib.figure' not in __import__('sys').modules")


def test_rebinding_the_data_does_not_reach_a_run(kernel):
    kernel.run("copy = y.copy()")
    cell = kernel.run(
        "%%ppcheck sampler --data copy --out job -n 600 --stats max\ntime.sleep(0.002)\n0 * copy + rng.normal(size=60)"
    )
    kernel.run("copy[:] = np.nan")
    kernel.wait_for_text(cell, "Finished")
    assert kernel.value("bool((job.result()['max'].real == y.max()).all())")


def test_an_interrupt_spares_background_jobs_and_stops_a_waiting_one(kernel):
    background = kernel.run(SLOW.replace("--out job", "--out other"))
    waiting = kernel.send(SLOW.replace("-n", "--wait -n"))
    kernel.wait_for_text(waiting, ", about ")
    kernel.manager.interrupt_kernel()
    kernel.wait_for_text(waiting, "Stopped: ")
    kernel.wait_for(lambda: "KeyboardInterrupt" in waiting.text)
    before = kernel.value("other.progress().completed")
    kernel.wait_for(lambda: kernel.value("other.progress().completed") > before)
    assert "Running" in kernel.panel_text(background)
    assert kernel.value("job.result().n_replicates") > 0


@pytest.mark.parametrize(("trouble", "state"), [("os._exit(1)", "crashed"), ("time.sleep(1e4)", "Stopped: ")])
def test_a_crash_or_a_hang_keeps_what_was_done(kernel, trouble, state):
    kernel.run("from pathlib import Path; flag = Path('trouble'); flag.unlink(missing_ok=True)")
    cell = kernel.run(SLOW.replace("time.sleep", f"if flag.exists(): {trouble}\ntime.sleep"))
    kernel.wait_for_text(cell, ", about ")
    kernel.run("flag.touch(); time.sleep(0.5)")
    if state != "crashed":
        kernel.click(cell, "Stop")
    kernel.wait_for_text(cell, state)
    assert kernel.value("job.partial().n_replicates") > 0
    kernel.wait_for_text(kernel.run(f"%%ppcheck sampler --data y -n 100\n{LINE}"), "Finished")


def test_rerunning_a_cell_cancels_its_job_and_leaves_nothing(kernel):
    def census():
        kernel.wait_for_text(kernel.run(f"%%ppcheck sampler --data y -n 500\n{LINE}", cell="same"), "Finished")
        kernel.listen(0.7)
        return (len(kernel.widgets), kernel.value("len(__import__('threading').enumerate())"), len(kernel.helpers()))

    before = census()
    kernel.run(SLOW.replace("--out job", "--out first"), cell="same")
    for _ in range(12):
        kernel.run(SLOW, cell="same")
    assert kernel.value("first.progress().state") == "stopped"
    assert all(now <= then for now, then in zip(census(), before))


def test_a_headless_run_waits_and_fails_loudly(kernel):
    cell = kernel.run(f"%%ppcheck sampler --data y -n 400\ntime.sleep(0.001)\n{LINE}", headless=True)
    assert "400 replicates" in kernel.record(cell)["text/plain"]
    assert "ZeroDivisionError" in kernel.run("%%ppcheck sampler --data y\n1 / 0", headless=True).text


def test_awkward_names_and_a_reopened_result(kernel):
    kernel.run("own = {'<b>$x_{</b>': np.ptp}; from ppc_widgets import Panel, load")
    kernel.run(f"%%ppcheck sampler --data y --stats own -n 100 --out job --wait\n{LINE}")
    cell = kernel.run("job.result().save('kept.npz'); Panel(load('kept.npz'))")
    assert "<b>$" not in kernel.wait_for_text(cell, "&lt;b&gt;$x_{&lt;/b&gt;")
    kernel.wait_for(lambda: "&lt;b&gt;$x_{&lt;/b&gt;" in kernel.record(cell)["text/html"])


@pytest.mark.parametrize("magic", ["ppcheck", "ppcalibrate"])
def test_the_example_in_a_magics_help_runs(kernel, magic):
    kernel.run(
        "prior = lambda rng: rng.normal(size=2)\n"
        "log_prob = lambda theta, data: -0.5 * (np.sum((data - theta[0] * x - theta[1]) ** 2) + theta @ theta)"
    )
    help_text = kernel.value(f"get_ipython().find_cell_magic({magic!r}).__doc__")
    assert "--vectorize" in help_text
    example = "\n".join(line.strip() for line in help_text.split("Example:\n\n")[1].split("\n\n")[0].splitlines())
    kernel.wait_for_text(kernel.run(example), "Finished")


def test_unloading_and_a_killed_kernel_leave_nothing(tmp_path):
    kernel = LiveKernel(tmp_path)
    kernel.run(LINE_FIT)
    kernel.run("%unload_ext ppc_widgets")
    assert "not found" in kernel.run(SLOW).text
    kernel.run("%load_ext ppc_widgets")
    kernel.wait_for_text(kernel.run(SLOW), "left")
    helpers = kernel.helpers()
    kernel.process.kill()

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, helpers)))
    assert len(helpers) >= 2
    kernel.close()
