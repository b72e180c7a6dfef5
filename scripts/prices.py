"""Turns the genai-prices data set into the price list that pkg/llm embeds."""

import json
import re
import sys
from collections.abc import Iterator
from datetime import date
from importlib import metadata
from pathlib import Path

from genai_prices.data import providers
from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider, TimeOfDateConstraint

Tariff = dict[str, object]

AZURE = ["openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"]

# The domains of each provider's API. Azure sells OpenAI's models at OpenAI's prices.
DOMAINS = {
    "azure": AZURE,
    "openai": ["openai.com", *AZURE],
    "anthropic": ["anthropic.com"],
    "google": ["googleapis.com"],
    "deepseek": ["deepseek.com"],
    "mistral": ["mistral.ai"],
    "x-ai": ["x.ai"],
    "openrouter": ["openrouter.ai"],
    "cerebras": ["cerebras.ai"],
    "fireworks": ["fireworks.ai"],
    "groq": ["groq.com"],
    "together": ["together.xyz", "together.ai"],
}

# At an unknown address, a model has its maker's price, and "maker/model" has OpenRouter's.
DEFAULTS = {"openai", "anthropic", "google", "deepseek", "mistral", "x-ai", "openrouter"}

RATES = {"input": "input_mtok", "cached": "cache_read_mtok", "cache_write": "cache_write_mtok", "output": "output_mtok"}


def names_in(clause: MatchLogic) -> Iterator[str]:
    """Yields the names that a rule for matching models spells out."""
    for part in getattr(clause, "or_", None) or getattr(clause, "and_", None) or []:
        yield from names_in(part)
    for kind in ("equals", "starts_with", "contains"):
        name = getattr(clause, kind, "")
        if re.search(r"[A-Za-z0-9]$", name):
            yield name


def price_for(prices: ModelPrice, prompt_tokens: int) -> Tariff:
    """Returns the rates of a call with so many tokens, and those of longer calls under "long"."""
    price: Tariff = {}
    next_tiers = []
    for key, attribute in RATES.items():
        rate = getattr(prices, attribute, None)
        if rate is None:
            continue
        value = getattr(rate, "base", rate)
        for tier in getattr(rate, "tiers", []):
            if tier.start < prompt_tokens:
                value = tier.price
            else:
                next_tiers.append(tier.start)
        price[key] = float(value)
    if next_tiers:
        price["long_above"] = min(next_tiers)
        price["long"] = price_for(prices, min(next_tiers) + 1)
    return price


def tariffs_of(model: ModelInfo) -> list[Tariff]:
    """Returns a model's present and announced prices. The last that applies holds."""
    if not isinstance(model.prices, list):
        return [price_for(model.prices, 0)]
    tariffs: list[Tariff] = []
    for conditional in model.prices:
        tariff = price_for(conditional.prices, 0)
        rule = conditional.constraint
        if isinstance(rule, TimeOfDateConstraint):
            tariff["from"] = rule.start_time.strftime("%H:%M:%S")
            tariff["until"] = rule.end_time.strftime("%H:%M:%S")
        elif rule is None or rule.start_date <= date.today():
            tariffs = []
        else:
            tariff["since"] = rule.start_date.isoformat()
        tariffs.append(tariff)
    return tariffs


def models_of(provider: Provider) -> dict[str, list[Tariff]]:
    """Returns the tariffs of the models that write text, under each of their names."""
    models = {}
    for model in provider.models:
        tariffs = tariffs_of(model)
        if not all("input" in tariff and "output" in tariff for tariff in tariffs):
            continue
        for name in {model.id, *names_in(model.match)}:
            if provider.id == "openrouter" and "/" not in name:
                continue
            if provider.find_model(name.lower()) is model:
                models[name.lower()] = tariffs
    return models


def seller_text(provider: Provider) -> str:
    """Returns a provider as JSON with a line for each model, so that an update reads well as a diff."""
    head = {"name": provider.id, "domains": DOMAINS[provider.id], "default": provider.id in DEFAULTS}
    lines = [f"  {json.dumps(name)}: {json.dumps(tariffs)}" for name, tariffs in sorted(models_of(provider).items())]
    return json.dumps(head)[:-1] + ', "models": {\n' + ",\n".join(lines) + "\n}}"


def main() -> None:
    target = Path(sys.argv[1])
    package = metadata.distribution("genai-prices")
    licence = package.read_text("licenses/LICENSE")
    if licence is None:
        sys.exit("genai-prices has no licenses/LICENSE")
    by_id = {provider.id: provider for provider in providers}
    source = f"Generated from genai-prices {package.version}, under the licence in prices.LICENSE. Do not edit."
    sellers = ",\n".join(seller_text(by_id[name]) for name in DOMAINS)
    target.write_text(f'{{"source": {json.dumps(source)}, "sellers": [\n{sellers}\n]}}\n')
    target.with_suffix(".LICENSE").write_text(licence)


main()
