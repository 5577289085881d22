"""Probes that measure a route from outside. They need only the standard library."""

import math
import time
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen


def _request(url, timeout):
    """Returns (succeeded, milliseconds). A failure counts as the whole timeout."""
    start = time.monotonic()
    try:
        with urlopen(url, timeout=timeout) as reply:
            reply.read()
    except HTTPError as error:
        # A wrong URL or a missing login would otherwise be measured as the service.
        if error.code < 500 and error.code not in (408, 429):
            raise ValueError(f"The route answered {error.code}. Check the probe's url.") from None
        return False, timeout * 1000
    except (OSError, HTTPException):
        return False, timeout * 1000
    return True, (time.monotonic() - start) * 1000


def _sample(url, samples, timeout):
    return [_request(url, timeout) for _ in range(samples)]


def latency_percentile_ms(url, percentile=0.95, samples=20, timeout=2):
    times = sorted(ms for _, ms in _sample(url, samples, timeout))
    return times[max(0, math.ceil(percentile * samples) - 1)]


def error_ratio(url, samples=20, timeout=2):
    return sum(not ok for ok, _ in _sample(url, samples, timeout)) / samples


def burn_rate(url, slo_target, latency_threshold_ms=math.inf, samples=20, timeout=2):
    """`slo_target` is a fraction, such as 0.999. A slow answer is a bad one too."""
    if not 0 < slo_target < 1:
        raise ValueError("slo_target is a fraction between 0 and 1, such as 0.999.")
    bad = sum(not ok or ms > latency_threshold_ms for ok, ms in _sample(url, samples, timeout))
    return bad / samples / (1 - slo_target)
