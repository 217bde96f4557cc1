"""Nearly independent draws from a user's fit. Correlated ones would make a truth look too extreme."""

import numpy as np

from ..arrays import Array
from ..inputs.burn_in import autocorrelation_time
from ..inputs.draws import Draws
from ..inputs.walkers import walkers_of


def independent_draws(draws: Draws, most: int, rng: np.random.Generator) -> tuple[Array, bool]:
    """At most `most` draws, and whether the chain holds under ten autocorrelation times."""
    if draws.weights is not None:
        return draws.values[draws.order(int(np.clip(draws.effective_size, 1, most)), rng)], False
    walkers = int(walkers_of(draws).max()) + 1
    chain = draws.values[len(draws) % walkers :].reshape(-1, walkers, draws.values.shape[1])
    taus = autocorrelation_time(chain[-20_000:])
    tau = np.max(taus, initial=1.0, where=np.isfinite(taus))
    if walkers == 1 and tau < 2:
        return draws.values[draws.order(min(len(draws), most), rng)], False
    # A chain this short understates its τ.
    is_short = len(chain) < 10 * tau
    spacing = len(chain) if is_short and walkers > 1 else int(np.ceil(tau * (3 if is_short else 1)))
    thinned = chain[::-spacing].reshape(-1, chain.shape[2])
    return thinned[rng.permutation(len(thinned))[:most]], bool(is_short)
