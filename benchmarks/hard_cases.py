"""Misfits that a plain battery misses: in binary data, under red noise, and between the nights of a sparse survey."""

import numpy as np
from scipy import special

from ppc_widgets import Normal

from .correct_cases import blocks, logistic_fit
from .misfit_cases import Fit, autoregressive, linear_draws, poisson_fit


def binary_curvature(rng, size=0.45):
    x = rng.uniform(-2, 2, 300)
    y = rng.binomial(1, special.expit(0.5 * x + size * (x**2 - 4 / 3)))
    return logistic_fit(rng, np.vander(x, 2), y, x=x)


def flare_on_red_noise(rng):
    """One point is 7 innovations high, on AR(1) noise of 0.98. Only a simulator is given."""
    y = autoregressive(rng, 0.98, 200) + 7 * np.sqrt(1 - 0.98**2) * (np.arange(200) == rng.integers(10, 190))
    whiten = np.linalg.inv(np.linalg.cholesky(0.98 ** abs(np.subtract.outer(np.arange(200), np.arange(200)))))
    chain = linear_draws(rng, whiten @ np.ones((200, 1)), whiten @ y)
    options = {"x": np.arange(200), "simulate": lambda theta, rng: theta[0] + autoregressive(rng, 0.98, 200)}
    return Fit(chain, y, None, options)


def hot_jupiter(rng, period):
    """60 nights in five observing seasons, with a planet of twice the noise; a level and the scatter are fitted."""
    nights = rng.choice(np.add.outer(365 * np.arange(5), np.arange(240)).ravel(), 60, replace=False)
    time = nights + rng.uniform(-0.15, 0.15, 60)
    y = rng.normal(2 * np.sin(2 * np.pi * time / period + rng.uniform(0, 7)))
    return Fit(linear_draws(rng, np.ones((60, 1)), y, True), y, lambda t: Normal(t[0], np.exp(t[1])), {"x": time})


POWER = {
    "binary data, a missed square": binary_curvature,
    "30 blocks of ten 0/1 values, a missed block effect of sd 0.8": lambda rng: blocks(rng, 0.8),
    "a simulator of red noise, a missed flare": flare_on_red_noise,
}
# About half of these are flagged.
BORDERLINE = {
    "binary data": lambda rng: binary_curvature(rng, 0.3),
    "1 count a bin": lambda rng: poisson_fit(rng, "factor exp(0.27x)", level=1.0, points=500),
}
