"""Prints how fast our programs are beside their peers, as Markdown tables."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from backfills import print_backfills
from compaction import print_compaction
from far_store import print_s3
from following import print_following
from ratios import print_merging_share, print_ratios
from scale import print_scale
from workbench import Bench


def main() -> None:
    sections: dict[str, Callable[[Bench], None]] = {
        "ratios": lambda bench: print_ratios(bench, options.only, options.seconds),
        "merging": print_merging_share,
        "scale": lambda bench: print_scale(bench, options.only),
        "s3": print_s3,
        "backfill": print_backfills,
        "follow": print_following,
        "compact": print_compaction,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has the programs and peers")
    parser.add_argument("--section", choices=sections, action="append", help="default: all")
    parser.add_argument(
        "--only",
        default="",
        help="only the ratios with this text, or the shapes in --section scale",
    )
    parser.add_argument("--megabytes", type=int, default=200, help="the plain size of each lake")
    parser.add_argument("--rounds", type=int, default=9, help="timed pairs for each row")
    parser.add_argument(
        "--seconds",
        type=float,
        default=20,
        help="in --section ratios, a row gets more pairs until it has taken this long",
    )
    options = parser.parse_args()

    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    bench = Bench(options.build.resolve(), options.megabytes, options.rounds)
    for name in options.section or (["ratios"] if options.only else sections):
        sections[name](bench)


if __name__ == "__main__":
    main()
