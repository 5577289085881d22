import time
import urllib.request


def burn_rate(url, slo_target, latency_threshold_ms, samples=5):
    """How many times faster than the objective allows the error budget is being spent. A slow answer is a bad one."""
    bad = 0
    for _ in range(samples):
        start = time.monotonic()
        try:
            urllib.request.urlopen(url, timeout=latency_threshold_ms / 1000 * 2).close()
            bad += (time.monotonic() - start) * 1000 > latency_threshold_ms
        except OSError:
            bad += 1
    return round(bad / samples / (1 - slo_target), 2)
