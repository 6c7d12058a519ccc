"""Start an experiment, or stop one. Either way the answer is its status."""

import os
from collections.abc import Iterator
from dataclasses import asdict, replace

import msgspec

from ...coach import route_policy, trials
from ...coach.router import idle_reason
from ...pipelines.offers import price_now
from ...settings import daemon, epoch, spool
from ...settings.config import Config, load_config
from ...settings.errors import TokenOpsError, UsageError
from ...settings.model_ids import read_spelling
from ...settings.own_text import checked_text
from ...settings.sections.routing import ModelId, same_model
from ...settings.thresholds.trials import FEWEST_FOR_A_VERDICT, PREFIX, STARTED, STOPPED
from ..answer import answer
from ..registry import report_named
from .options import TrialOptions, TrialStart, TrialStop
from .status import TrialStatus


def start(options: TrialStart, *, actor: str) -> TrialStatus:
    options = checked_start(options, actor=actor)
    id, ends_at = PREFIX + os.urandom(6).hex(), epoch.seconds() + options.duration_days * 86_400
    route = options.provider, options.baseline_model, options.variant_model
    trials.enrol(id, *route, options.max_pairs, ends_at)
    terms = asdict(options) | {"limits": options.limits()}
    del terms["guardrails"]
    spool.record_event(STARTED, id, actor, **terms)
    started = _status(id)
    return replace(started, warnings=[*_cautions(options, load_config()), *started.warnings])


def checked_start(options: TrialStart, *, actor: str) -> TrialStart:
    """The terms, spelled as the router matches them."""
    config, provider = load_config(), options.provider.strip().lower()
    baseline = read_spelling(_model(options.baseline_model)).ids[1]
    variant = _model(options.variant_model)
    if same_model(variant, baseline):
        raise UsageError(f"Both arms are {baseline}. Give another model as the variant.")
    if provider not in config.providers:
        raise UsageError(
            f"The proxy has no provider {provider!r}, and an experiment runs through it. "
            "Add one with `tokenops provider set`."
        )
    for model in baseline, variant:
        if not route_policy.permitted(config, provider, model):
            raise TokenOpsError(f"model_policy forbids {model}. Allow it, or try another model.")
    trials.require_no_rival(provider, baseline)
    return replace(options, provider=provider, baseline_model=baseline, variant_model=variant)


def stop(options: TrialStop, *, actor: str) -> TrialStatus:
    reason, before = checked_stop(options, actor=actor)
    if not (trial := before.experiment) or trial.ends_at.timestamp() <= epoch.seconds():
        return replace(before, warnings=["It had ended already.", *before.warnings])
    trials.end(trial.experiment_id)
    spool.record_event(STOPPED, trial.experiment_id, actor, reason=reason)
    return _status(trial.experiment_id)


def checked_stop(options: TrialStop, *, actor: str) -> tuple[str | None, TrialStatus]:
    reason = checked_text("--reason", options.reason) if options.reason else None
    return reason, _status(options.experiment_id)


def _status(id: str) -> TrialStatus:
    return answer(report_named("experiment status"), TrialOptions(id))


def _model(given: str) -> str:
    try:
        if given.isprintable():
            return msgspec.convert(given, ModelId)
    except msgspec.ValidationError:
        pass
    raise UsageError(f"{given[:200]!r} is no model's id. Give one such as claude-sonnet-5.")


def _cautions(terms: TrialStart, config: Config) -> Iterator[str]:
    if why := idle_reason(config, daemon_runs=daemon.running() is not None):
        yield f"Its days count from now, but it can take no execution yet, as {why}."
    if ceiling := route_policy.ceiling_over(config, terms.provider, terms.variant_model, price_now):
        yield (
            f"{terms.variant_model} is above your preferred model, {ceiling}. It waits for your "
            "answer in `tokenops routing proposals`."
        )
    for model in terms.baseline_model, terms.variant_model:
        if price_now(model) is None:
            yield f"{model} has no rate, so its cost will be unknown. Is it spelled right?"
    if terms.max_pairs < FEWEST_FOR_A_VERDICT:
        yield (
            f"A verdict takes at least {FEWEST_FOR_A_VERDICT} pairs. These will only add to the "
            "route's evidence."
        )
