"""Words for an unusual day."""

from datetime import date

from ...pipelines.exchange import ExchangeRate
from ..finding_words import Figures, Words
from ..money import amount
from ..words import day_name

SHOWN_DRIVERS = 3
SESSION_CHARS = 8
SUBJECTS = {"spend": "Billed spend", "usage": "Usage at API prices"}


def unusual_day(f: Figures) -> Words:
    day = date.fromisoformat(f["day"])
    was, usual, more = (
        amount(each, f["rate"]) for each in (f["usd"], f["usual_usd"], f["usd"] - f["usual_usd"])
    )
    title = f"{SUBJECTS[f['measure']]} on {day_name(day)} was {was}, {more} over the usual {usual}"
    cause, action, cut = _cause(f)
    drivers = ", ".join(_driver(each, f["rate"]) for each in f["drivers"][:SHOWN_DRIVERS])
    command = f"tokenops spend --by {cut} --since {day} --until {day}"
    finding_id = f"anomaly-{f['measure']}-{day}"
    action += f" If it is normal for you: `tokenops coach tip expected --id {finding_id}`."
    return Words(title, f"{cause}. What added most: {drivers}", action, command)


def _cause(f: Figures) -> tuple[str, str, str]:
    match f["cause"]:
        case "metered-on-plan":
            route = f" through {f['route']}" if f["route"] else ""
            return (
                f"Likely cause: {f['provider']} usage was billed per token{route}, though you have "
                f"a plan. It covered {f['covered_percent']:.0f}% of the day, and "
                f"{f['covered_before_percent']:.0f}% before",
                "Look for an API key or base URL in the agent's settings or environment: "
                "either takes it off the plan.",
                "session",
            )
        case "pricier-model":
            return (
                f"Likely cause: {f['model']} had {f['tokens_percent']:.0f}% of the tokens, up from "
                f"{f['tokens_before_percent']:.0f}%, at {f['price_times']:g}× your usual price",
                "If you did not choose it, check the agent's default model.",
                "model",
            )
        case "one-session":
            place = f" in {f['repository']}" if f["repository"] else ""
            return (
                f"Likely cause: one {f['tool']} session{place} ({f['session'][:SESSION_CHARS]}) "
                f"made {f['cause_percent']:.0f}% of the rise",
                "See whether it was stuck in a loop, and stop it if it still is.",
                "session",
            )
        case _:
            return "No one cause stands out", "See which sessions made up the day.", "session"


def _driver(driver: Figures, rate: ExchangeRate) -> str:
    name = driver["dimension"]
    key = driver["key"][:SESSION_CHARS] if name == "session" else driver["key"]
    return f"{name} {key} +{amount(driver['added_usd'], rate)} ({driver['percent']:.0f}%)"
