"""Clinical outcomes: recognising their columns, and turning follow-up into prognosis labels."""

import re
from typing import Any

_ENDPOINT = r"(os|dss|pfi|dfi|pfs|dfs|rfs|efs|dmfs|ttp)"
_FORM = r"(time|status|months?|days?|years?|event|ind|indicator|censor|censored|cr)"
_OUTCOME = re.compile(
    rf"({_FORM} ?)*{_ENDPOINT}( ?{_FORM}| [12])*"
    r"|.*(days ?to|months ?to|time ?to|vital ?status|follow ?up|survival|last ?contact).*"
    r"|(.* )?(death|dead|deceased|alive|relapse|recurrence|progression|censored|tumou?r status)( .*)?"
    r"|(disease|progression) free.*|time|event|status|futime|fustat"
)


def words(name: Any) -> str:
    """A name in lower case, with single spaces for its separators."""
    return re.sub(r"[\W_]+", " ", str(name)).strip().lower()


def is_outcome_name(name: Any) -> bool:
    return bool(_OUTCOME.fullmatch(words(name)))
