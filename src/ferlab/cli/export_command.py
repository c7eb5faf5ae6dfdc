"""`ferlab export`: one ONNX file, checked against its checkpoint."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ferlab.cli.options import Options, parse_options
from ferlab.console import out
from ferlab.errors import UserError, first_line
from ferlab.inference.overwriting import refuse_to_overwrite

if TYPE_CHECKING:
    from ferlab.inference.export.samples import DatasetSamples, Sample
    from ferlab.inference.export.writing import Verification
    from ferlab.inference.models import Trained


class ExportOptions(Options):
    """Write a checkpoint as one ONNX file that takes face crops, and check it against the checkpoint."""

    checkpoint: Path
    """a run's folder or .ckpt of any image method"""
    output: Path
    """the .onnx file to write"""
    int8: bool = False
    """true for 8-bit weights and activations: smaller and faster, at a cost that is measured"""
    dataset: str | None = None
    """the data set to check, calibrate and measure on; by default the run's own"""
    root: Path | None = None
    """where that data set lies, if not in its usual place"""
    faces: Path | None = None
    """a photo or a folder of photos or crops to check on instead"""
    landmark_model: Path | None = None
    """dlib's 68-point file, for a model that aligns faces or uses landmarks"""


def main(arguments: list[str]) -> None:
    options = parse_options("export", arguments, ExportOptions)
    checkpoint, output = options.checkpoint, options.output
    if output.suffix.lower() != ".onnx" or output.is_dir():
        raise UserError(f"output={output} should be a file that ends in .onnx.")
    refuse_to_overwrite([output], [checkpoint])

    from ferlab.inference.export.samples import from_pictures
    from ferlab.inference.export.writing import export
    from ferlab.inference.models import Trained

    model = Trained(checkpoint)
    if options.faces:
        checked = from_pictures(model, options.faces, options.landmark_model)
        int8 = _samples(model, options).for_int8() if options.int8 else None
    else:
        samples = _samples(model, options)
        checked, int8 = samples.for_checking(), samples.for_int8() if options.int8 else None
    _show(export(model, output, checked, int8), checked, int8)
    out.print(f"Model: {output} ({output.stat().st_size / 1e6:.2f} MB)")


def _samples(model: "Trained", options: ExportOptions) -> "DatasetSamples":
    from ferlab.data.cache import open_manifest
    from ferlab.inference.export.samples import DatasetSamples

    try:
        manifest = open_manifest(_dataset(model, options))
    except UserError as error:
        if options.dataset or options.root:
            raise
        need = "int8 needs labelled data" if options.int8 else "An export is checked on real faces"
        other = "" if options.int8 else ", or your own photos with faces=FOLDER"
        raise UserError(
            f"{need}, and this model's data ({model.provenance.dataset}) is not at hand: {first_line(error)}\n"
            f"Name a data set with dataset=NAME root=PATH{other}."
        ) from None
    return DatasetSamples(model, manifest, options.landmark_model)


def _dataset(model: "Trained", options: ExportOptions) -> dict[str, Any]:
    from ferlab.cli.compose import compose_config, path_override
    from ferlab.runs.checkpoints import locate_checkpoints, own_dataset

    root = options.root and str(options.root)
    if not options.dataset and (located := locate_checkpoints(options.checkpoint)).run:
        return own_dataset(located) | ({"root": root} if root else {})
    name = options.dataset or model.provenance.dataset
    if not name.isidentifier():
        raise UserError(f"{name!r} is not the name of a data set.")
    return compose_config([f"dataset={name}", *([path_override("dataset.root", root)] if root else [])]).dataset


def _show(report: "Verification", checked: "Sample", int8: "tuple[Sample, Sample] | None") -> None:
    out.print(
        f"Checked on {checked}: in float32, probabilities are within {report.difference:.1g} of the checkpoint's."
    )
    if int8 and (cost := report.cost):
        points = 100 * (cost.accuracy - cost.float_accuracy)
        out.print(f"int8 was calibrated on {int8[0]}. On {int8[1]}:")
        out.print(f"  accuracy     {cost.accuracy:.2%}, against {cost.float_accuracy:.2%} in float32")
        out.print(f"  change       {points:+.2f} points ({cost.lost:,} faces lost, {cost.won:,} won)")
        out.print(f"  same answer  {cost.agreement:.2%}")
