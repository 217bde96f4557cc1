"""The ways to write a cell, what the panel lets one choose, and the form, in a real kernel."""

import html
import re

import pytest

from tests.notebook.live_kernel import LINE

SLOW = f"%%ppcheck sampler --data y --out job -n 8000\ntime.sleep(0.003)\n{LINE}"


def result_of(kernel, code, expression):
    cell = kernel.run(code)
    assert cell.text == ""
    return kernel.value(expression)


def test_the_line_magic_reads_the_sampler_and_its_record_repeats_the_run(kernel):
    cell = kernel.run("%ppcheck sampler --data y --x x -n 160 --out job --wait")
    assert "Read from &lt;lambda&gt;: independent Normal, 60 points" in kernel.panel_text(cell)
    again = kernel.record(cell)["text/plain"].split("Made by:\n")[1]
    assert re.fullmatch(r"%ppcheck sampler --data y --x x -n 160 --out job --wait --seed \d+", again)
    assert result_of(kernel, f"first = job\n{again}", "str(first.result()) == str(job.result())")


def test_a_function_that_cannot_be_read_gives_its_line_and_a_cell(kernel):
    kernel.run(
        "def robust(theta):\n    m, b = theta\n    return -np.abs(y - m * x - b).sum()\n"
        "other = emcee.EnsembleSampler(8, 2, robust); other.run_mcmc(np.random.randn(8, 2), 50);"
    )
    text = kernel.run("%ppcheck other --data y --x x").text
    assert re.search(r"Cell In\[\d+\], line 3\n    return -np.abs", text)
    assert "%%ppcheck other --data y --x x\nm, b = theta\nNormal(mean, sd)" in text


def test_blobs_replicates_and_a_joint_fit(kernel):
    kernel.run(
        "kept = emcee.EnsembleSampler(8, 2, lambda theta: (log_prob(theta), theta[0] * x + theta[1]))\n"
        "kept.run_mcmc([2, 1] + 0.1 * np.random.randn(8, 2), 200); made = np.random.normal(2 * x + 1, 1, (80, 60))"
    )
    kernel.run(f"%%ppcheck kept --data y -n 64 --seed 1 --out first --wait\n{LINE}")
    same = "np.array_equal(first.result().real, job.result().real)"
    assert result_of(kernel, "%%ppcheck kept --data y -n 64 --seed 1 --out job --wait\nNormal(blobs, yerr)", same)
    assert result_of(kernel, "%ppcheck --data y --replicates made --out job --wait", "job.result().n_replicates") == 80
    joint = (
        "%%ppcheck sampler --data {'a': y, 'b': yerr} --x {'a': x} -n 64 --out job --wait\n"
        f"{{'a': {LINE}, 'b': Normal(9, 1)}}"
    )
    kernel.run("named = lambda data: (data.label, data.order and data.order.label)")
    labels = "[named(part.observed) for part in job.result().parts.values()]"
    assert result_of(kernel, joint, labels) == [("y", "x"), ("yerr", None)]


@pytest.mark.parametrize(
    "stats", ['["mean","max"]', "[mean, max]", "mean,max", '{"mean": "mean", "max": np.max}', "wanted"]
)
def test_statistics_as_a_list_or_a_dict(kernel, stats):
    kernel.run("wanted = ['mean', 'max']")
    cell = f"%%ppcheck sampler --data y --stats {stats} -n 16 --out job --wait\n{LINE}"
    assert result_of(kernel, cell, "list(job.result())") == ["mean", "max"]


def test_axes_take_the_cells_own_names(kernel):
    kernel.run("table = {'flux': y}; wavelength = x")
    labels = "(job.result().observed.label, job.result().observed.order.label)"
    cell = f"%%ppcheck sampler --data table['flux'] --x wavelength -n 16 --out job --wait\n{LINE}"
    assert result_of(kernel, cell, labels) == ("flux", "wavelength")


def test_waiting_resumes_a_paused_job_and_the_panel_says_that_clicks_must_wait(kernel):
    cell = kernel.run(SLOW.replace("0.003", "0.01"))
    kernel.click(cell, "Pause")
    kernel.wait_for_text(cell, "Paused")
    waiting = kernel.send("print(job.result().n_replicates)")
    kernel.wait_for_text(cell, "interrupt the kernel")
    assert kernel.state(cell, description="Stop")["disabled"]
    kernel.wait_for(lambda: waiting.returned)
    assert waiting.text == "8000\n"


def test_a_cells_own_job_ends_when_it_runs_again_and_any_other_can_be_found(kernel):
    start = f"ppc.check(sampler, y, lambda theta: time.sleep(0.01) or ppc.{LINE}, n_replicates=10**6, background=True)"
    kernel.run(f"import ppc_widgets as ppc; earlier = {start}")
    for code in (f"ppc.Panel({start})", f"mine = {start}\nppc.Panel(mine)", "ppc.Panel(earlier)", "pass"):
        kernel.run(code, cell="same")
    assert kernel.value("ppc.Job.running() == [earlier]")
    kernel.run("earlier.cancel()")


def test_more_is_disabled_after_a_failure_and_the_statistic_tab_opens_on_the_tension(kernel):
    failed = kernel.run("%%ppcheck sampler --data y\n1 / 0")
    kernel.wait_for_text(failed, "Failed")
    assert kernel.state(failed, description="More replicates")["disabled"]
    cell = kernel.run(f"%%ppcheck sampler --data y+9*(x==0) --x x -n 400 --wait\n{LINE}")
    picker = kernel.state(cell, description="Statistic")
    assert picker["_options_labels"][picker["index"]] == "outlier"


def test_a_saved_file_is_named_by_its_full_path(kernel, tmp_path):
    cell = kernel.run(f"%%ppcheck sampler --data y -n 16 --wait\n{LINE}")
    kernel.run(f"home = os.getcwd(); os.chdir({str(tmp_path)!r})")
    kernel.click(cell, "Save result")
    kernel.wait_for_text(cell, f"Saved {tmp_path / 'ppc-result.npz'}")
    kernel.run("os.chdir(home)")


def form_cell(kernel, form):
    return html.unescape(re.search(r">(%+ppcheck[^<]*)<", kernel.panel_text(form))[1])


def test_the_form_preselects_only_what_fits_and_follows_a_new_fit(kernel):
    kernel.run(
        "%reset -f\nimport emcee, numpy as np, time, os; from astropy.table import Table\n"
        "t = np.linspace(0, 1, 40); table = Table({'time': t, 'sigma': 1 + t, 'v': np.random.normal(t, 1 + t)})\n"
        "def model(theta): return theta[0] * table['time']"
    )
    form = kernel.run("%ppcheck")
    assert re.fullmatch(r"%%ppcheck --x t --seed \d+\nNormal\(\)", form_cell(kernel, form))
    kernel.run(
        "fit = emcee.EnsembleSampler(8, 1, lambda p: -0.5 * np.sum(((table['v'] - model(p)) / table['sigma']) ** 2))\n"
        "fit.run_mcmc(np.random.randn(8, 1), 30);"
    )
    kernel.click(form, "Rescan variables")
    kernel.wait_for(lambda: form_cell(kernel, form).startswith("%ppcheck fit --data table['v'] --x t"))

    kernel.click(form, "Run")
    kernel.wait_for_text(form, "Finished")
    kernel.choose(form, "Model", "Normal")
    kernel.click(form, "Run")
    kernel.wait_for_text(form, "Type an expression for mean and sd")
    kernel.wait_for(lambda: "replicates)" not in kernel.panel_text(form) + kernel.record(form)["text/plain"])
    kernel.change(form, {"value": "model(theta)"}, description="mean")
    kernel.choose(form, "Model", "StudentT")
    kernel.wait_for(lambda: form_cell(kernel, form).endswith("StudentT(loc=model(theta))"))
