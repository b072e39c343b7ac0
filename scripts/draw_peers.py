#!/usr/bin/env python3
"""Draws docs/pictures/peers.png from the tables of docs/performance.md. `make plot` runs it."""

from pathlib import Path

from matplotlib.figure import Figure

#: For each panel, a bar's label and the first cell of its row.
PANELS = {
    "On an H100": {
        "Exact sum, f32": "Exact sum, f32",
        "Sort, f32": "`sort`, f32",
        "Scan, i32": "Scan, i32",
        "Warp, RGB8": "Warp by 0.3 rad, RGB8",
        "Transpose, u8": "Transpose, u8",
        "Sort, u16": "`sort`, u16",
        "Distance in a stack": "`distance`, within those of a stack",
        "Gaussian of a stack": "Python: Gaussian of sigma 2 in three dimensions, f32",
        "Histogram, u16": "Histogram in 65,536 bins, u16",
        "Label a stack": "`label`, a stack of blobs",
        "Median of a stack": "Python: median of 3 x 3 x 3, u16",
    },
    "On two cores, from files to files": {
        "Write a Zarr": "Write it",
        "JPEG previews": "Shrink 100 JPEG files of 1600 x 1200 to a quarter",
        "Slide to a pyramidal TIFF": "8192 x 16384 RGB8 to a pyramidal TIFF with Deflate",
        "NDVI to a COG": "NDVI of a Deflate GeoTIFF of 4096 x 4096 u16, to a COG, on Zen 5",
        "Measure nuclei": "Smooth, threshold, split and measure the nuclei of 8 images of 2048 x 2048 u16",
        "Stretch a PNG": "The same as PNG",
        "Stack to an OME-Zarr": "64 x 2048 x 2048 u16 to an OME-Zarr with three levels",
    },
}
SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1}


def rows_in(page: str) -> dict[str, dict[str, str]]:
    """The cells of each row by their headings, under its first cell. Of two with one name, the first counts."""
    rows: dict[str, dict[str, str]] = {}
    for block in page.split("\n\n"):
        lines = [line.strip("| ").split(" | ") for line in block.splitlines() if line.startswith("| ")]
        for cells in lines[1:]:
            rows.setdefault(cells[0], dict(zip(lines[0], cells, strict=False)))
    return rows


def seconds(cell: str) -> float:
    number, unit = cell.strip("*").replace(",", "").split()
    return float(number) * SECONDS[unit]


def speedup(row: dict[str, str]) -> float:
    if "Share" in row:
        return float(row["Share"].strip("*")) / float(row["Its share"])
    return seconds(row["Its time"]) / seconds(row["Time"])


def main() -> None:
    rows = rows_in(Path("docs/performance.md").read_text())
    figure = Figure(figsize=(11, 4), layout="constrained")
    for panel, (title, bars) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        found = sorted(
            (speedup(rows[name]), label, rows[name]["Peer"].replace("`", "")) for label, name in bars.items()
        )
        ratios, labels, peers = zip(*found, strict=True)
        colours = ["tab:blue" if ratio >= 1 else "tab:orange" for ratio in ratios]
        panel.barh(labels, [ratio - 1 for ratio in ratios], left=1, color=colours)
        for place, (ratio, peer) in enumerate(zip(ratios, peers, strict=True)):
            panel.text(max(ratio, 1) * 1.06, place, f"{ratio:.2g}, {peer}", va="center", fontsize=9)
        panel.set_xscale("log")
        panel.set_xlim(0.7, 110)
        panel.set_xticks([1, 3, 10, 30], ["1", "3", "10", "30"])
        panel.minorticks_off()
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_title(title)
        panel.set_xlabel("Times as fast as the peer")
    figure.savefig("docs/pictures/peers.png", dpi=90)


if __name__ == "__main__":
    main()
