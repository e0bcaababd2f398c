"""Make a tidy table of MMRF CoMMpass from a GDC cart: race, overall survival, then TPM by Ensembl id."""

import argparse
from pathlib import Path

import pandas as pd
from omicferry.read.loaded import Loaded
from omicferry.read.tidying import PORTAL_MISSING
from omicferry.store.writing import write_table

GROUPS = {"white": "EA", "black or african american": "AA"}
REQUIRED = {"ancestry": "of another or unknown race", "OS": "with no vital status", "OS_time": "with no time"}


def expression(path: Path) -> pd.Series:
    counts = pd.read_csv(path, sep="\t", comment="#", index_col="gene_id")
    return counts.tpm_unstranded[counts.gene_type == "protein_coding"]


def tidy(downloads: Path, sample_sheet: Path, clinical: Path) -> pd.DataFrame:
    sheet = pd.read_csv(sample_sheet, sep="\t")
    kind = sheet["Sample Type" if "Sample Type" in sheet else "Tumor Descriptor"]
    cases = pd.read_csv(clinical, sep="\t", na_values=PORTAL_MISSING).rename(
        columns={"cases.submitter_id": "case_submitter_id"}
    )
    cases = cases.rename(columns=lambda name: name.split(".")[-1]).groupby("case_submitter_id")
    cases = cases[["race", "vital_status", "days_to_death", "days_to_last_follow_up"]].first()
    outcomes = pd.DataFrame(
        {
            "race": cases.race,
            "ancestry": cases.race.map(GROUPS),
            "OS": cases.vital_status.map({"Dead": 1, "Alive": 0}),
            "OS_time": cases.days_to_death.where(cases.vital_status == "Dead", cases.days_to_last_follow_up),
        }
    )
    samples = pd.DataFrame({"id": sheet["Sample ID"], "patient": sheet["Case ID"]})
    loaded = Loaded(samples.join(outcomes, on="patient"))
    loaded.keep(kind.str.startswith("Primary", na=False), "of other tissue than a primary tumour")
    loaded.keep(loaded.table.patient.isin(outcomes.index), f"not in {clinical.name}")
    for column, why in REQUIRED.items():
        loaded.keep(loaded.table[column].notna(), why)
    loaded.report_losses("race")
    table = loaded.table.drop(columns="race")
    print("Kept the protein-coding genes only.")
    files = sheet.loc[table.index, ["File ID", "File Name"]].to_numpy()
    return table.join(pd.DataFrame([expression(downloads.joinpath(*parts)) for parts in files], table.index))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("downloads", "sample_sheet", "clinical", "out"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    write_table(tidy(given.downloads, given.sample_sheet, given.clinical), given.out)
