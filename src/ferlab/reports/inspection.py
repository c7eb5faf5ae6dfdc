"""What `ferlab inspect` prints and draws: a data set as it was read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ferlab.data.audit import Audit, Overlap, audit, class_counts
from ferlab.data.dataset import Dataset
from ferlab.data.manifest import SPLITS, Indices, Manifest, Strings
from ferlab.reports.blocks import ABSENT, Block, Cell, Facts, Notice, Section, Table, collapsed_lists
from ferlab.reports.contact_sheets import Augment, contact_sheet, example_sections
from ferlab.reports.page import write_page
from ferlab.reports.terminal import print_sections

Counts = dict[str, dict[str, int]]  # by split, then class


def inspect_dataset(dataset: Dataset, splits: Strings, augment: Augment | None, output: Path) -> None:
    """`splits` is the split or fold that a run would give each row, and `augment` makes training views of rows."""
    manifest, found = dataset.manifest, audit(dataset, splits)
    sections = [
        Section("What was read", [Facts(_facts(dataset)), *map(Notice, _warnings(dataset, found))]),
        _counts_section(manifest),
        _run_split_section(manifest, splits),
        _duplicates_section(manifest, splits, found),
        _subjects_section(found),
        _left_out_section(dataset, found),
        contact_sheet(dataset, augment),
        *example_sections(dataset, splits, found),
    ]
    print_sections(sections)
    write_page(output, kind="data set", title=manifest.name, sections=sections)


def _facts(dataset: Dataset) -> dict[str, str]:
    manifest = dataset.manifest
    facts = {"data set": manifest.name, "samples": f"{len(manifest):,} in {len(manifest.classes):,} classes"}
    if dataset.faces is not None:
        _, height, width, channels = dataset.faces.shape
        facts["prepared faces"] = f"{width} x {height}, {'grey' if channels == 1 else 'RGB'}"
    if manifest.features is not None:
        facts["features"] = f"{manifest.features.shape[1]:,}"
    unknown = int((manifest.subjects == "").sum())
    subjects = f"{len(set(manifest.subjects) - {''}):,}" + (
        f", and {unknown:,} samples of unknown ones" if unknown else ""
    )
    facts["subjects"] = "unknown" if unknown == len(manifest) else subjects
    return facts | manifest.facts | {"fingerprint": dataset.fingerprint}


def _warnings(dataset: Dataset, found: Audit) -> Iterator[str]:
    manifest = dataset.manifest
    if manifest.synthetic:
        yield "This data is synthetic. Scores on it say nothing about real faces."
    if _differs_from_official(manifest):
        yield "The counts differ from the official release's, so scores may not compare with published ones."
    for split, overlap in found.images.items():
        if leaked := overlap.also_in.get("train"):
            share = f"{leaked:,} of {overlap.count:,} ({leaked / overlap.count:.1%})"
            yield f"Samples of {split} that also occur in train: {share}."
    tallies = {
        "Samples that also occur in another fold": sum(o.elsewhere for s, o in found.images.items() if s not in SPLITS),
        "Groups of duplicates with conflicting labels": len(found.conflicts),
        "Subjects in more than one split": len(found.shared_subjects),
        "Blank images": len(found.blank),
    }
    yield from (f"{finding}: {count:,}." for finding, count in tallies.items() if count)


def _differs_from_official(manifest: Manifest) -> bool:
    def occupied(counts: Counts) -> dict[tuple[str, str], int]:
        return {(split, name): count for split, row in counts.items() for name, count in row.items() if count}

    official = occupied(manifest.official_counts)
    return bool(official) and official != occupied(class_counts(manifest, manifest.splits))


def _counts_section(manifest: Manifest) -> Section:
    table = _counts_table(class_counts(manifest, manifest.splits), manifest.official_counts)
    if _differs_from_official(manifest):
        return Section("Counts, with the official ones in brackets where they differ", [table])
    return Section("Counts, equal to the official ones" if manifest.official_counts else "Counts", [table])


def _run_split_section(manifest: Manifest, splits: Strings) -> Section:
    differs = not np.array_equal(splits, manifest.splits)
    return Section(
        "The split that a run would use", [_counts_table(class_counts(manifest, splits), {})] if differs else []
    )


def _counts_table(counts: Counts, official: Counts) -> Table:
    splits = list(counts | official)
    classes = list({name: None for row in (*counts.values(), *official.values()) for name in row})

    def cell(split: str, names: list[str]) -> Cell:
        read, expected = (sum(table.get(split, {}).get(name, 0) for name in names) for table in (counts, official))
        return Cell(f"{read:,} ({expected:,})", flagged=True) if official and read != expected else Cell(f"{read:,}")

    groups = [*((name, [name]) for name in classes), ("Total", classes)]
    rows: list[list[str | Cell]] = [[title, *(cell(split, names) for split in splits)] for title, names in groups]
    return Table(["Class", *(split or "no split" for split in splits)], rows)


def _duplicates_section(manifest: Manifest, splits: Strings, found: Audit) -> Section:
    def copy(row: int) -> str:
        return f"{manifest.ids[row]} ({splits[row]}, {manifest.classes[manifest.labels[row]]})"

    def lines(groups: list[Indices]) -> list[str]:
        return [" = ".join(map(copy, rows)) for rows in groups]

    lists = {"Groups of duplicates": lines(found.duplicates), "With conflicting labels": lines(found.conflicts)}
    note = "Exact copies only, in the split that a run would use. Near-duplicates are not looked for."
    return Section("Duplicates", [_overlap_table("Samples", found.images, repeats=True), *collapsed_lists(lists)], note)


def _subjects_section(found: Audit) -> Section:
    shared = [f"{subject}: {', '.join(splits)}" for subject, splits in found.shared_subjects.items()]
    blocks = [_overlap_table("Subjects", found.subjects), *collapsed_lists({"In more than one split": shared})]
    return Section("Subjects", blocks if found.subjects else [])


def _overlap_table(items: str, overlaps: dict[str, Overlap], *, repeats: bool = False) -> Table:
    def cell(count: int | None) -> Cell:
        return Cell(ABSENT) if count is None else Cell(f"{count:,}", flagged=count > 0)

    named = [split for split in overlaps if split in SPLITS]  # a column for each fold would be too many
    header = ["Split", items, *(f"Also in\n{split}" for split in named), "In any\nother split"]
    rows: list[list[str | Cell]] = []
    for split, overlap in overlaps.items():
        counts = [*map(overlap.also_in.get, named), overlap.elsewhere]
        counts += [overlap.count - overlap.distinct] if repeats else []
        rows.append([split, f"{overlap.count:,}", *map(cell, counts)])
    return Table([*header, "Repeats\nwithin"] if repeats else header, rows)


def _left_out_section(dataset: Dataset, found: Audit) -> Section:
    excluded = [[reason, f"{count:,}"] for reason, count in dataset.manifest.excluded.items() if count]
    blocks: list[Block] = [Table(["Excluded by the data set's rules", "Samples"], excluded)] if excluded else []
    blocks += collapsed_lists(
        {
            "Skipped": dataset.skipped,
            "No face found, used whole": dataset.faceless,
            "Blank, used all the same": dataset.manifest.ids[found.blank].tolist(),
        }
    )
    return Section("Left out or in doubt", blocks)
