"""Sample sheets, survival columns and the guards: nothing is lost or misread without a word."""

from pathlib import Path

import numpy as np
import omicferry as of
import pandas as pd
import pytest
from omicferry.read.dataset import Dataset
from omicferry.read.selection import Roles, select
from omicferry.read.survival import FollowUp, read_survival

FIT = "fit data.csv --samples sheet.csv --response y --method pnlr --out out --overwrite"
COHORTS = "--domain site --target small"
GENES = [f"GEN{j}" for j in range(8)]


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    """Counts with a row per sample, also saved with a row per gene."""
    counts = np.random.default_rng(0).lognormal(6, 0.5, (40, 8)).round()
    table = pd.DataFrame(counts, pd.Index([f"s{i}" for i in range(40)], name="sample"), GENES)
    table.T.to_csv("data.csv", index_label="gene")
    return table


@pytest.fixture
def sheet(data):
    table = pd.DataFrame({"site": ["small"] * 16 + ["large"] * 24, "y": np.log(data.GEN0 + data.GEN1)})
    table.to_csv("sheet.csv")
    return table


def test_a_sheet_may_have_its_samples_in_columns(data, sheet):
    expected = of.read_table("data.csv", "sheet.csv")
    sheet[::-1].T.to_csv("sheet.csv", index_label="ID")
    for table in (data, data.T.rename_axis(columns=None)):
        table.to_csv("data.csv")
        found = of.read_table("data.csv", "sheet.csv")
        pd.testing.assert_frame_equal(found, expected)


def test_columns_shared_with_a_sheet_are_not_taken_for_samples(data, sheet):
    table = of.read_table(
        data.reset_index()[["GEN0", "sample", "GEN1"]], sheet.join(data[["GEN1"]]).reset_index()
    )
    assert table.y.tolist() == sheet.y.tolist()


def test_a_sample_named_like_a_statistic_is_one_if_the_sheet_has_it(data, sheet):
    names = {"s0": "POS", "s1": "SD"}
    assert len(of.read_table(data.rename(names).T.reset_index(names="gene"), sheet.rename(names))) == 40


@pytest.mark.parametrize("path", ["/runs/{}.sorted.bam", "D:\\runs\\{}.raw"])
def test_samples_named_by_their_files_join(path, data, sheet):
    assert of.read_table(data.rename(path.format), sheet[::-1]).y.tolist() == sheet.y.tolist()


def test_ids_that_r_changed_still_join(data, sheet):
    ids = [f"{i}A" for i in range(16)] + [f"ctl-{i}" for i in range(12)] + [f"ok_{i}" for i in range(12)]
    changed = [f"X{id_}" if id_[0].isdigit() else id_.replace("-", ".") for id_ in ids]
    table = of.read_table(data.set_axis(changed), sheet.set_axis(ids)[::-1])
    assert table.y.tolist() == sheet.y.tolist()


def test_ids_that_r_would_merge_stay_apart():
    data = pd.DataFrame({"sample": ["a-1", "a.1", "b"], "g": [1.0, 2, 3]})
    with pytest.warns(of.DataWarning, match="not in the data frame: a-1"):
        assert of.read_table(data, pd.DataFrame({"sample": ["a.1", "b"], "y": [5, 6]})).g.tolist() == [2, 3]


def test_losses_are_counted_by_cause_and_cohort_under_quiet(cli, data, sheet):
    data.loc["s30", GENES[:4]] = np.nan
    data.drop(["s0", "s1", "s20"]).to_csv("data.csv")
    sheet.loc[["s2", "s21", "s22"], "y"] = np.nan
    sheet.drop("s39").to_csv("sheet.csv")
    printed = cli(f"{FIT} {COHORTS} --method naive-trans-pnlr --quiet")
    for loss in (
        "3 samples of sheet.csv with no data (small: 2, large: 1): s0, s1, s20",
        "1 sample not in sheet.csv: s39",
        "3 rows with no response (large: 2, small: 1)",
        "1 row with over 20% of features missing (large: 1)",
    ):
        assert loss in printed
        assert loss in Path("out/report.html").read_text()
    assert cli(FIT).count("not in sheet.csv") == 1


def test_samples_that_a_sheet_lacks_are_counted_by_their_own_cohort(cli, data, sheet):
    data.assign(site=sheet.site).to_csv("data.csv")
    sheet.y[3:].to_csv("sheet.csv")
    assert "3 samples not in sheet.csv (small: 3)" in cli(f"{FIT} {COHORTS} --quiet")


def test_faults_in_a_sheet_stop_only_a_run_that_uses_them(cli, sheet):
    cli(FIT)
    clean = pd.read_csv("out/coefficients.csv")
    two_rows = pd.concat([sheet.assign(dose=1), sheet.assign(dose=2)])
    two_columns = sheet.assign(dose=1, again=2, same=sheet.y).rename(columns={"again": "dose", "same": "y"})
    for faulty, cause in ((two_rows, "disagree in 'dose'"), (two_columns, "several columns named 'dose'")):
        faulty.to_csv("sheet.csv")
        assert cli(f"{FIT} --quiet") == ""
        pd.testing.assert_frame_equal(pd.read_csv("out/coefficients.csv"), clean)
        for use in ("--response dose", "--features dose,GEN1", "--groups dose"):
            assert cause in cli(f"{FIT} {use}", status=2)


def test_a_stray_word_stops_only_a_run_that_uses_it(cli, data, sheet):
    data = data.astype(object)
    data.loc["s3", "GEN2"] = "low"
    data.T.to_csv("data.csv", index_label="gene")
    assert "'GEN2' holds 'low' in sample s3" in cli(FIT, status=2)
    assert "Using 7 features" in cli(f"{FIT} --exclude GEN2")
    sheet.drop("s3").to_csv("sheet.csv")
    assert "Using 8 features" in cli(FIT)


def test_predict_reads_a_file_as_fit_did(cli, data, sheet):
    data.T.to_csv("data.csv", index_label=False)  # R's short header: only the sheet shows which way it lies
    cli(FIT)
    cli("predict out data.csv --out new.csv")
    predicted = pd.read_csv("new.csv", index_col="sample").prediction
    np.testing.assert_allclose(predicted[data.index], of.load("out").predict(data))


def test_predict_finds_a_gene_that_went_by_its_id(cli, data, sheet):
    genes = data.T.reset_index(names="gene_id").assign(gene_name=[*"AABCDEFG"])
    genes.to_csv("data.csv", index=False)
    cli(f"{FIT} --exclude GEN1")
    cli("predict out data.csv --out all.csv")
    genes.drop(1).to_csv("data.csv", index=False)
    cli("predict out data.csv --out fewer.csv")
    assert Path("fewer.csv").read_text() == Path("all.csv").read_text()


def test_ids_may_repeat_across_cohorts_but_not_within_one(cli, data, sheet):
    table = sheet.join(data).reset_index().assign(sample=[f"s{i % 24}" for i in range(40)])
    table.to_csv("data.csv")  # with row numbers, which never repeat
    fit = FIT.replace("--samples sheet.csv", COHORTS)
    cli(fit)
    table.assign(sample=[f"s{i // 2}" for i in range(40)]).to_csv("data.csv")
    assert "20 sample ids in 'sample' repeat within a cohort" in cli(fit, status=2)
    cli(f"{fit} --groups sample")


@pytest.mark.parametrize("ids", ["run", "patient"])
def test_a_long_table_of_no_known_layout_is_refused(ids, cli, data, sheet):
    long = (
        data.assign(y=sheet.y).reset_index(names=ids).melt([ids, "y"], var_name="marker", value_name="level")
    )
    long.to_csv("data.csv", index=False)
    assert "Widen a long table" in cli(FIT.replace("--samples sheet.csv", ""), status=2)


@pytest.mark.parametrize("transform", ["log2", "log-cpm"])
@pytest.mark.parametrize("log", [np.log2, np.log10, lambda counts: np.log2(counts) - 9])
def test_a_cohort_that_is_logged_already_is_named(transform, log, cli, data, sheet):
    data.mask(sheet.site == "large", log(data), axis=0).to_csv("data.csv")
    assert "Cohort 'large' seems to be on a log scale" in cli(
        f"{FIT} {COHORTS} --transform {transform}", status=2
    )


def test_a_cohort_in_other_units_is_not_taken_for_logged(cli, data, sheet):
    data.mask(sheet.site == "large", data / 60, axis=0).to_csv("data.csv")
    assert "Applied log2" in cli(f"{FIT} {COHORTS} --transform log2")


@pytest.mark.parametrize(
    "word",
    [
        "[Discrepancy]",
        "[Pending]",
        "[Completed]",
        "[Null]",
        "[Not Evaluated]",
        "[unknown]",
        "Not Reported",
        "'--",
    ],
)
def test_a_portals_word_for_missing(word):
    Path("a.tsv").write_text(
        f"sample\trace\tage\tvital_status\na\twhite\t50\tDead\nb\t{word}\t{word}\t{word}\n"
    )
    table = of.read_table("a.tsv")
    assert table.age.dtype == float
    assert table.iloc[1, 1:].isna().all()
    np.testing.assert_array_equal(of.prognosis_labels([9, 9], ["Dead", word]), [0, np.nan])


def test_a_workbooks_sheet_can_be_named(cli, data, sheet):
    with pd.ExcelWriter("book.xlsx") as book:
        sheet.to_excel(book, sheet_name="Clinical")
        sheet.add_prefix("other_").to_excel(book, sheet_name="Extra")
    assert "as in 'book.xlsx#Clinical'" in cli(FIT.replace("sheet.csv", "book.xlsx"), status=2)
    assert "Available: Clinical, Extra" in cli(FIT.replace("sheet.csv", "book.xlsx#Third"), status=2)
    assert "Joined 40 samples" in cli(FIT.replace("sheet.csv", "book.xlsx#Clinical"))
    before = Path("book.xlsx").read_bytes()
    cli("predict out data.csv --samples book.xlsx#Extra --out book.xlsx --overwrite", status=2)
    assert Path("book.xlsx").read_bytes() == before


@pytest.fixture
def clinical():
    """As the GDC serves it: the dead and the living have their times in different columns."""
    table = {
        "case_submitter_id": [f"p{i}" for i in range(6)],
        "race": ["black", "white"] * 3,
        "vital_status": ["Dead", "Dead", "Alive", "Alive", "Alive", "Dead"],
        "days_to_death": [100, 200, "'--", "'--", "'--", 600],
        "days_to_last_follow_up": [50, "'--", 300, 400, 500, "'--"],
        "gene": [0.3, 0.1, 0.5, 0.2, 0.9, 0.4],
    }
    return pd.DataFrame(table).rename(columns={"gene": "TP53"})


def survival(table, time="days_to_death"):
    return read_survival(Dataset.read(table), FollowUp(time, "vital_status"), table.race.to_numpy())


@pytest.mark.parametrize("time", ["days_to_death", "days_to_last_follow_up"])
def test_the_dead_and_the_living_each_get_their_times(time, clinical):
    times, events = survival(clinical, time)
    assert times.tolist() == [100, 200, 300, 400, 500, 600]
    assert events.tolist() == [1, 1, 0, 0, 0, 1]


def test_follow_up_in_another_unit_is_converted(clinical):
    clinical = clinical.drop(columns="days_to_last_follow_up").assign(months_to_last_contact=12)
    np.testing.assert_allclose(survival(clinical).times, [100, 200, 365, 365, 365, 600])


def test_a_time_missing_for_one_event_class_is_refused(clinical):
    with pytest.raises(of.InputError, match="missing for 3 of the 3 samples without the event"):
        survival(clinical.drop(columns="days_to_last_follow_up"))
    with pytest.raises(of.InputError, match="missing for 2 of the 3 samples with the event"):
        survival(clinical.drop(columns="days_to_death"), "days_to_last_follow_up")


def test_negative_times_and_unknown_events_are_named(clinical):
    clinical.loc[0, "days_to_death"], clinical.loc[3, "vital_status"] = -7, "Unknown"
    clinical.loc[3, "days_to_last_follow_up"] = "unknown"
    with pytest.warns(of.DataWarning) as warned:
        times, events = survival(clinical)
    assert [str(warning.message) for warning in warned] == [
        "No response for 1 sample with no vital_status (white: 1): p3.",
        "No response for 1 sample with a negative days_to_death (black: 1): p0.",
    ]
    assert np.flatnonzero(np.isnan(times)).tolist() == np.flatnonzero(np.isnan(events)).tolist() == [0, 3]


def test_an_audit_by_days_to_death_keeps_the_living(cli):
    rng, patients = np.random.default_rng(0), [f"TCGA-AA-{i:04}" for i in range(60)]
    pd.DataFrame(rng.normal(size=(8, 60)), GENES, [f"{p}-01A" for p in patients]).to_csv("data.csv")
    dead, days = np.arange(60) % 2 == 0, np.where(np.arange(60) % 4 == 0, 100, 2000)
    days[1] = 30
    cases = {
        "case_submitter_id": patients,
        "race": ["black"] * 24 + ["white"] * 36,
        "vital_status": np.where(dead, "Dead", "Alive"),
        "days_to_death": np.where(dead, days.astype(str), "'--"),
        "days_to_last_follow_up": np.where(dead, "'--", days.astype(str)),
    }
    treatments = [pd.DataFrame(cases).assign(treatment_type=kind) for kind in ("Drugs", "Radiation")]
    pd.concat(treatments).to_csv("clinical.tsv", sep="\t", index=False)
    printed = cli(
        "audit data.csv --samples clinical.tsv --time days_to_death --event vital_status --domain race --target black "
        "--reference white --estimator linear --experiments mixture0 --repeats 1 --quiet --out out"
    )
    assert "1 sample censored before 3 years (black: 1)" in printed
    assert sorted(pd.read_csv("out/counts.csv", index_col=0).to_numpy().ravel()) == [0, 1, 6, 9, 17, 27]


def test_follow_up_columns_are_no_features(clinical):
    roles = Roles(follow_ups=[FollowUp("days_to_death", "vital_status")])
    assert select(Dataset.read(clinical), roles).features == ["TP53"]


def default_groups(data, **columns):
    return select(Dataset.read(data.assign(**columns)), Roles(response="GEN0")).groups


@pytest.mark.parametrize(
    "name",
    ["donor", "case_submitter_id", "cases.case_id", "bcr_patient_barcode", "PatientNo", "USUBJID", "FID"],
)
def test_people_and_families_are_groups_by_default(name, data):
    groups = default_groups(data, **{name: [f"p{i // 2}" for i in range(40)]})
    assert pd.factorize(groups)[0].tolist() == [i // 2 for i in range(40)]


@pytest.mark.parametrize(("name", "unknown"), [("donor", None), ("donor", "NA"), ("FID", "0")])
def test_an_unknown_donor_or_family_is_a_group_of_one(name, unknown, data):
    assert default_groups(data, **{name: ["a", "b", *[unknown] * 38]}) is None
    groups = default_groups(data, **{name: ["a", "a", *[unknown] * 38]})
    assert pd.factorize(groups)[0].tolist() == [0, *range(39)]


def test_populations_in_the_column_of_families_are_no_groups(data):
    assert default_groups(data, FID=["CEU", "YRI"] * 20) is None


@pytest.mark.parametrize("twin", ["MALM\u00d6", "Malm\u00f6.", "Malmo\u0308", "\uff2dalm\u00f6"])
def test_a_label_typed_in_two_ways_is_not_two_cohorts(twin, data):
    dataset = Dataset.read(data.assign(site=["Malm\u00f6"] * 39 + [twin]))
    with pytest.raises(of.InputError, match="Spell each one way"):
        dataset.labels("site")


def test_a_sheet_is_known_as_a_series_matrix_by_its_content(data, sheet):
    sheet.to_csv("from_series_matrix.csv")
    fields = {"geo_accession": sheet.index, "characteristics_ch1": "site: " + sheet.site}
    lines = ["\t".join([f"!Sample_{key}", *cells]) for key, cells in fields.items()]
    Path("geo.txt").write_text("\n".join(["!Series_title\tA", *lines, "\t".join(["ID_REF", *sheet.index])]))
    for name in ("from_series_matrix.csv", "geo.txt"):
        assert of.read_table("data.csv", name).site.tolist() == sheet.site.tolist()
