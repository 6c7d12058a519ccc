"""Charges as FOCUS 1.2, the FinOps Foundation's format for billing data."""

from collections.abc import Iterator

import polars as pl

from ..reports.spreadsheet import csv_lines
from ..reports.words import count, dollars
from ..transforms.measures import TOKENS
from ..transforms.money.allocation import TAGS

UNKNOWN = "unknown"
ACCOUNTS = {"plan": "subscription", "metered": "pay-as-you-go", UNKNOWN: "unclassified"}
DECIMALS = 10
ROWS_AT_ONCE = 5_000


def focus_csv(charges: pl.DataFrame) -> Iterator[bytes]:
    """In pieces, since a row spelled out is ten times the size of its charge."""
    columns = _columns()
    yield csv_lines([list(columns)])
    for some in charges.iter_slices(ROWS_AT_ONCE):
        yield csv_lines(tuple(map(_spelled, row)) for row in some.select(**columns).iter_rows())


def caveat(charges: pl.DataFrame) -> str | None:
    """Where the file had to give a number for a cost that is not known."""
    assumed = charges.filter(pl.col("basis").is_null())
    unpriced = charges.filter(pl.col("unpriced_turns") > 0)
    feeless = charges.filter(pl.col("category") == "Purchase", pl.col("billed_usd").is_null())
    sentences: list[str] = []
    if len(assumed):
        sentences.append(
            f"Nothing says whether a plan covered {count(len(assumed), 'row')}: BilledCost there "
            f"is the list price, {dollars(float(assumed['list_usd'].sum()))} in all, "
            "and x_BillingBasis is unknown."
        )
    if len(unpriced):
        sentences.append(
            f"The costs of {count(len(unpriced), 'row')} leave out "
            f"{count(int(unpriced['unpriced_turns'].sum()), 'turn')} with no price: "
            "see x_UnpricedTurns."
        )
    if len(feeless):
        sentences.append(
            f"The fee of {', '.join(sorted(set(feeless['sku'])))} is not known and is given as 0: "
            "record it with `tokenops plan set --price`."
        )
    return " ".join(["FOCUS allows no unknown cost.", *sentences]) if sentences else None


def _columns() -> dict[str, pl.Expr]:
    usage = pl.col("category") == "Usage"
    provider, sku = _named("provider"), _named("sku")
    basis = pl.col("basis").fill_null(UNKNOWN)
    account = basis.replace_strict(ACCOUNTS, return_dtype=pl.String)
    month = pl.col("starts_at").dt.truncate("1mo")
    listed = pl.col("list_usd").fill_null(0)
    billed = pl.col("billed_usd").fill_null(listed)
    contracted = pl.when(usage & (basis == "plan")).then(listed).otherwise(billed)
    quantity = pl.when(usage).then(TOKENS / 1e6).otherwise("months")

    def either(for_usage: str, for_purchase: str | None) -> pl.Expr:
        return pl.when(usage).then(pl.lit(for_usage)).otherwise(pl.lit(for_purchase))

    return {
        "BilledCost": billed,
        "BillingAccountId": pl.format("{}/{}", provider, account),
        "BillingAccountName": pl.format("{} {}", provider, account),
        "BillingCurrency": pl.lit("USD"),
        "BillingPeriodEnd": month.dt.offset_by("1mo"),
        "BillingPeriodStart": month,
        "ChargeCategory": pl.col("category"),
        "ChargeClass": pl.lit(None),
        "ChargeDescription": pl.format("{} {}", either("Tokens used by", "Plan fee for"), sku),
        "ChargeFrequency": either("Usage-Based", "Recurring"),
        "ChargePeriodEnd": pl.col("ends_at"),
        "ChargePeriodStart": pl.col("starts_at"),
        "CommitmentDiscountStatus": pl.lit(None),  # the rules for ConsumedQuantity refer to it
        "ConsumedQuantity": pl.when(usage).then(TOKENS.cast(pl.Float64)),
        "ConsumedUnit": either("Tokens", None),
        "ContractedCost": contracted,
        "ContractedUnitPrice": _per_unit(contracted, quantity),
        "EffectiveCost": billed,
        "InvoiceId": pl.lit(None),
        "InvoiceIssuerName": provider,
        "ListCost": listed,
        "ListUnitPrice": _per_unit(listed, quantity),
        "PricingCategory": pl.lit("Standard"),
        "PricingCurrency": pl.lit("USD"),
        "PricingCurrencyContractedUnitPrice": _per_unit(contracted, quantity),
        "PricingCurrencyEffectiveCost": billed,
        "PricingCurrencyListUnitPrice": _per_unit(listed, quantity),
        "PricingQuantity": quantity,
        "PricingUnit": either("1000000 Tokens", "Months"),
        "ProviderName": provider,
        "PublisherName": pl.coalesce("maker", provider),
        "ServiceCategory": pl.lit("AI and Machine Learning"),
        "ServiceName": pl.format("{} models", provider),
        "ServiceSubcategory": pl.lit("Generative AI"),
        "SkuId": sku,
        "SkuMeter": either("Tokens", "Subscription"),
        "SkuPriceDetails": pl.lit(None),
        "SkuPriceId": sku,
        "Tags": _tags(),
        "x_BillingBasis": basis,
        "x_CacheReadTokens": pl.col("cache_read_tokens"),
        "x_CacheWriteTokens": pl.col("cache_write_tokens"),
        "x_InputTokens": pl.col("input_tokens"),
        "x_OutputTokens": pl.col("output_tokens"),
        "x_Turns": pl.col("turns"),
        "x_UnpricedTurns": pl.col("unpriced_turns"),
    }


def _named(column: str) -> pl.Expr:
    """These columns may be neither null nor blank."""
    return pl.when(pl.col(column).str.contains(r"\S")).then(column).otherwise(pl.lit(UNKNOWN))


def _per_unit(cost: pl.Expr, quantity: pl.Expr) -> pl.Expr:
    return pl.when(quantity > 0).then(cost / quantity).otherwise(0.0)


def _tags() -> pl.Expr:
    """A JSON object of the tags that are set, or null for none."""
    pairs = [
        pl.when(pl.col(tag).is_not_null()).then(pl.struct(tag).struct.json_encode())
        for tag in sorted(TAGS)
    ]
    members = pl.concat_str(
        [pair.str.strip_chars("{}") for pair in pairs], separator=",", ignore_nulls=True
    )
    return pl.when(members != "").then(pl.lit("{") + members + pl.lit("}"))


def _spelled(value: object) -> object:
    """Python writes a small float as `1e-07`, which FOCUS does not allow."""
    if not isinstance(value, float):
        return value
    whole, _, fraction = f"{value:.{DECIMALS}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0') or 0}"
