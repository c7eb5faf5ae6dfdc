from tests.data import layouts
from tests.data.readers.reading import append, edit, labelled, read, sizes

LIST = "occlusion_emotion_dataset.txt"


def test_without_the_list_or_with_it_a_level_above(tmp_path):
    truth = layouts.fedro(tmp_path / "FED-RO")
    (tmp_path / "FED-RO" / LIST).rename(tmp_path / LIST)
    for root in (tmp_path, tmp_path / "FED-RO"):
        listed = read("fedro", root)
        assert (labelled(listed), listed.facts["form"]) == (truth, "listed images")
    (tmp_path / LIST).unlink()
    manifest = read("fedro", tmp_path)
    assert (labelled(manifest), sizes(manifest), manifest.cropped) == (truth, {"test": 7}, None)
    assert sum(manifest.official_counts["test"].values()) == 400


def test_a_list_that_disagrees_with_the_folders(tmp_path):
    layouts.fedro(tmp_path)
    edit(tmp_path / LIST, lambda text: text.partition("\n")[2].replace("/", "\\"))
    append(tmp_path / LIST, "fear/occ_img_101.jpg\nother/occ_img_9.jpg\n")
    manifest = read("fedro", tmp_path)
    # The absent image stays, for the cache to report by its line.
    assert (manifest.paths[-1], manifest.origins[-1]) == (str(tmp_path / "fear/occ_img_101.jpg"), f"{LIST}:7")
    assert len(labelled(manifest.take(list(range(6))))) == 6
    assert manifest.excluded == {f"not in {LIST}": 1}
    assert [problem.split(": ")[0] for problem in manifest.problems] == [f"{LIST}:8"]
