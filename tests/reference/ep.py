"""The EP learners in plain NumPy: dense, one task and one sample at a time, odds as logs."""

from types import SimpleNamespace

import numpy as np
from scipy.special import expit, log_ndtr, logit, softmax

from lmtl.learners.ep.grouping import cluster


def sample_site(x, y, variance, mean, noise):
    """The sites (τ, ν) of one sample, from the cavity of each weight."""
    total = noise + x**2 @ variance
    z = y * (x @ mean) / np.sqrt(total)
    ratio = np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi) if z <= 8 else 0
    c = ratio * (ratio + z) / total * x**2
    gain = 1 / np.maximum(1 - c * variance, 1e-6)
    return c * gain, (y * ratio / np.sqrt(total) * x + c * mean) * gain


def log_bayes_factor(tau, nu, slab):
    return (slab / (1 + slab * tau) * nu**2 - np.log1p(slab * tau)) / 2


def prior_site(p, tau, nu, slab):
    v = slab / (1 + slab * tau)
    m = v * nu
    with np.errstate(divide="ignore", over="ignore"):
        precision = np.clip(1 / (p * v + p * (1 - p) * m**2) - tau, 0.01 / slab, 1e6 / slab)
    return precision, p * m * (precision + tau) - nu


def soft_site(factor, rates, weights):
    """p and the undamped messages, from the groups' cavity rates and cavity weights."""
    marginals = weights * (1 - rates + rates * factor)
    others = np.tensordot(1 - np.eye(len(rates)), marginals, 1)
    p = np.minimum(1, factor * (weights * rates).sum(axis=0) / marginals.sum(axis=0))
    return p, np.log((weights * factor + others) / (weights + others))


def own_switches(state, evidence):
    return expit(logit(state.rate) + evidence)


def shared_switches(state, evidence):
    return np.tile(expit(logit(state.rate) + evidence.sum(axis=0)), (len(evidence), 1))


def soft_groups(state, evidence):
    evidence = evidence.clip(-30, 30)
    if state.is_first:
        state.messages = (0.9 * state.memberships + 0.1 / state.K)[:, :, None] * evidence[:, None]
    p = np.empty_like(evidence)
    for t, factor in enumerate(np.exp(evidence)):
        cavity = logit(state.rate) + state.messages.sum(axis=0) - state.messages[t]
        odds = np.exp(cavity.clip(-30, 30))
        marginal = (1 + odds * factor) / (1 + odds)
        state.memberships[t] = softmax(np.log(marginal).sum(axis=1))
        # Extended precision, because 1 − rate cancels for a rate near 1.
        rates = odds / (1 + odds.astype(np.longdouble))
        p[t], messages = soft_site(factor, rates, state.memberships[t][:, None] / marginal)
        state.messages[t] += (messages - state.messages[t]) / 2
    state.group_inclusion = expit(logit(state.rate) + state.messages.sum(axis=0))
    return p


def hard_groups(state, evidence):
    for t, own in enumerate(state.memberships.argmax(axis=1)):
        state.memberships[t] = 0
        rest = logit(state.rate) + state.memberships.T @ evidence
        gains = (np.logaddexp(0, rest + evidence[t]) - np.logaddexp(0, rest)).sum(axis=1)
        state.memberships[t, gains.argmax() if gains.max() > gains[own] + 1e-9 else own] = 1
    state.group_inclusion = expit(logit(state.rate) + state.memberships.T @ evidence)
    return state.memberships @ state.group_inclusion


def clustered_rates(state, evidence):
    if state.is_first:
        state.rates = np.full_like(evidence, state.rate)
    q = own_switches(state, evidence)
    sizes = state.memberships.sum(axis=0)
    centres = (state.rate + state.memberships.T @ q) / (1 + sizes[:, None])
    distances = ((q[:, None] - centres) ** 2).sum(axis=2)
    spread = max((state.memberships * distances).sum() / q.size, 1e-6)
    state.memberships = softmax(np.log(1 + sizes) - distances / (2 * spread), axis=1)
    groups, earlier = state.memberships.argmax(axis=1), expit(logit(state.rates) + evidence)
    members = [earlier[groups == k] for k in range(state.K)]
    state.group_inclusion = np.array([(state.rate + m.sum(axis=0)) / (1 + len(m)) for m in members])
    state.rates = state.group_inclusion[groups]
    return expit(logit(state.rates) + evidence)


GROUPING_RULES = (soft_groups, hard_groups, clustered_rates)


def fit(
    X,
    Y,
    rule,
    *,
    slab_variance=1.0,
    inclusion_prior=0.5,
    noise_variance=1.0,
    n_groups=3,
    fit_intercept=True,
    likelihood_step=1.0,
    prior_step=0.5,
    tol=0.01,
    max_sweeps=100,
    random_state=0,
):
    """Y is rows by tasks, of −1, +1 and 0 for no label. With no rule, every switch is on."""
    rng = np.random.default_rng(random_state)
    (n_rows, d), n_tasks = X.shape, Y.shape[1]
    X = np.column_stack([X, np.ones(n_rows)]) if fit_intercept else X
    site_tau, site_nu = np.zeros((2, n_tasks, *X.shape))
    prior_tau, prior_nu, means = np.zeros((3, n_tasks, X.shape[1]))
    prior_tau[:, :d] = 1 / (slab_variance * (inclusion_prior if rule else 1))
    prior_tau[:, d:] = 1 / 10
    state = SimpleNamespace(rate=inclusion_prior, K=n_groups, inclusion=np.ones((n_tasks, d)))

    for sweep in range(1, max_sweeps + 1):
        for i in rng.permutation(n_rows):
            for t in np.flatnonzero(Y[i]):
                v = 1 / (prior_tau[t] + np.maximum(site_tau[t].sum(axis=0) - site_tau[t, i], 0))
                m = v * (prior_nu[t] + site_nu[t].sum(axis=0) - site_nu[t, i])
                tau, nu = sample_site(X[i], Y[i, t], v, m, max(noise_variance, 1e-6))
                site_tau[t, i] += likelihood_step * (tau - site_tau[t, i])
                site_nu[t, i] += likelihood_step * (nu - site_nu[t, i])
        tau, nu = site_tau.sum(axis=1), site_nu.sum(axis=1)

        if rule:
            evidence = log_bayes_factor(tau[:, :d], nu[:, :d], slab_variance)
            state.is_first = sweep == 5
            if rule in GROUPING_RULES and state.is_first:
                groups = cluster(own_switches(state, evidence), n_groups, rng)
                state.memberships = np.eye(n_groups)[groups]
            is_warming_up = rule in GROUPING_RULES and sweep < 5
            state.inclusion = (own_switches if is_warming_up else rule)(state, evidence)
            new_tau, new_nu = prior_site(state.inclusion, tau[:, :d], nu[:, :d], slab_variance)
            step = prior_step if sweep <= 50 else min(prior_step, 0.2)
            prior_tau[:, :d] += step * (new_tau - prior_tau[:, :d])
            prior_nu[:, :d] += step * (new_nu - prior_nu[:, :d])

        earlier, variances = means, 1 / (prior_tau + tau)
        means = variances * (prior_nu + nu)
        if sweep >= 7 and np.abs(means - earlier).max() < tol * max(np.abs(means).max(), 1e-12):
            break
    state.means, state.variances, state.n_sweeps = means, variances, sweep
    return state
