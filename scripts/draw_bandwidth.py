#!/usr/bin/env python3
"""Draws docs/pictures/bandwidth.png from what `tilewave-bench --sizes --json` prints. `make plot` runs both."""

import json
import sys

from matplotlib.figure import Figure


def main() -> None:
    rows = [row for row in json.load(sys.stdin) if row["section"] in ("gpu", "cpu")]
    for row in rows:
        row["job"], size = row["work"].rsplit(", ", 1)
        row["kib"] = int(size.split()[0])
    sections, jobs = (list(dict.fromkeys(row[key] for row in rows)) for key in ("section", "job"))
    figure = Figure(figsize=(3.4 * len(jobs), 2.8 * len(sections)), layout="constrained")
    panels = figure.subplots(len(sections), len(jobs), sharex="col", sharey="row", squeeze=False)
    for section, line in zip(sections, panels, strict=True):
        line[0].set_ylabel("GB/s")
        for job, panel in zip(jobs, line, strict=True):
            own = [row for row in rows if (row["section"], row["job"]) == (section, job)]
            for name, key in (("Tilewave", "ms"), (own[0]["peer"], "peer_ms")):
                if name:
                    speeds = [row["bytes"] / row[key] / 1e6 if row[key] else float("nan") for row in own]
                    panel.loglog([row["kib"] for row in own], speeds, marker=".", label=name)
            panel.set_title(f"{job}, {section.upper()}")
            panel.set_xticks([1, 2**5, 2**10, 2**15, 2**20], ["1 KiB", "32 KiB", "1 MiB", "32 MiB", "1 GiB"])
            panel.minorticks_off()
            panel.grid(alpha=0.3)
            panel.legend(loc="lower right")
    figure.savefig("docs/pictures/bandwidth.png", dpi=90)


if __name__ == "__main__":
    main()
