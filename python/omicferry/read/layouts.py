"""The known layouts: how each is recognised, what in it is not data, and the remedy if it is refused.

To add one, add an entry to `LAYOUTS`; the first that fits a file is taken. Patterns are regular expressions.
Those for columns fit a whole name, in lower case and with single spaces for its punctuation.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

NOTHING = "(?!)"


@dataclass(frozen=True)
class Layout:
    name: str  # completes "the file is ..."
    # It is recognised by any one of these.
    suffix: str = NOTHING  # that of its name, compression aside
    start: str = NOTHING  # its first bytes
    columns: tuple[str, ...] = ()  # each fits some column
    first_cells: Mapping[str, str] = field(default_factory=dict)  # by column; narrows `columns`
    not_features: str = NOTHING  # names, as they are spelt, that are dropped from a table of any layout
    # It is refused with a remedy, or read as the rest say.
    remedy: str = ""
    features_in_rows: bool | None = None  # None if it can be either way
    id: str = NOTHING  # the column that names the rows, if it is not the first
    symbol: str = ".*(symbol|gene name)"  # the column of names that people know features by
    not_data: str = NOTHING  # columns that are neither samples nor features
    quantities: tuple[str, ...] = ()  # headings around a (sample); only the first kind present is read
    decoys: Mapping[str, str] = field(default_factory=dict)  # by column, the cells that mark rows to drop
    missing: Mapping[str, float] = field(default_factory=dict)  # by column, the number that means missing
    case_control: str = NOTHING  # a column in which 0 is missing too, if its classes are 1 and 2


PLAIN = Layout("a table")
# These two also say something above their headers, which `preambles` reads.
GCT = Layout("GCT", start=r'"?#1\.[23]\b', features_in_rows=True, symbol="description|.*(symbol|gene name)")
SERIES_MATRIX = Layout("a GEO series matrix", start='"?!Series_', features_in_rows=True)

# In any table with features in rows: the columns that name features, and those that describe them.
FEATURE_NAME = (
    r"(gene|probe|feature|protein|transcript|hugo|hgnc|ensembl|entrez)s?( ?(gene|set|id|name|symbol))*"
    r"|symbol|id ref|composite element ref"
)
FEATURE_NOTE = (
    r"(gene )?(chr|chrom|chromosome|seqnames?|start|end|stop|strand)( ?(name|pos|position|bp))?|pos|position|tss"
    r"|(gene |transcript |exon |effective ?)?length|width|(gene )?gc( content)?|description|name|cytoband"
    r"|(gene |transcript )?biotype|gene type|unnamed 0"
    r"|(locus|ncbi gene|tax) ?id|(row ?)?(mean|median|average|sum|total|sd|variance)s?"
    r"|(adj )?[pq] ?val(ue)?|p ?adj|fdr|(log2? ?)?(fc|fold ?change)"
)

MERGE = (
    "This is one sample, not a table of samples. Merge such files into one table, with a row for each gene and "
    "one column of values from each file: with tximport in R, or pandas.concat(columns, axis=1) in Python."
)
WIDEN = (
    "This is a long table, with a row for each measurement. Widen it to a row for each sample and a column for "
    "each feature: with tidyr::pivot_wider() in R, or DataFrame.pivot() in Python."
)
_POOL = (
    "If it holds single cells, sum them by sample (Seurat's AggregateExpression() or scanpy.get.aggregate()). "
    "Save the samples by genes as .csv or .h5ad."
)
_STATISTICS = (  # a contrast's name may stand before or after
    r"(.* )?(base ?mean\w*|log2 ?fold ?change|lfcse|stat|[ps] ?value|padj"
    r"|logfc|logcpm|fdr|aveexpr|adj p val)( .*)?"
)

LAYOUTS = (
    # Not tables
    Layout(
        "a Git LFS pointer, not the data",
        start="version https://git-lfs",
        remedy="Run git lfs pull, or download the file itself.",
    ),
    Layout("a web page, not a table", start=r"(?i)\s*<(!doctype|html)", remedy="Download the file itself."),
    Layout("in a format that cannot be read", suffix="xls|ods", remedy="Save the table as .xlsx or .csv."),
    Layout("an archive", suffix="zip|tar|tgz|7z|zst", remedy="Unpack it, and give the table inside."),
    Layout(
        "compressed, though its name does not say so",
        start=r"\x1f\x8b|BZh\d1AY|\xfd7zXZ",
        remedy="Unpack it, or end its name in .gz, .bz2 or .xz.",
    ),
    Layout(
        "a Matrix Market file, as 10x Genomics writes, without names", start="%%MatrixMarket", remedy=_POOL
    ),
    Layout("an HDF5 file, such as 10x Genomics' or loom", start=r"\x89HDF", remedy=_POOL),
    Layout(
        "a GEO SOFT file",
        start=r"\^(DATABASE|DATASET|SERIES|PLATFORM|SAMPLE) ",
        remedy="Download the same series' *_series_matrix.txt.gz, which is read with its samples' annotations.",
    ),
    Layout(
        "a file of genotypes in VCF or PLINK's own format",
        suffix="bcf|pgen|bgen|ped",
        start=r"##fileformat=VCF|\x6c\x1b\x01",
        remedy="Write allele counts with plink2 --export A, and give the .raw file.",
    ),
    Layout(
        "raw reads or intensities",
        suffix="bam|sam|cram|fastq|fq|cel|idat|mzml",
        remedy="Quantify the samples first, and give the table of samples and features.",
    ),
    # One sample
    Layout("GDC's STAR gene counts", columns=("unstranded", "stranded first|tpm unstranded"), remedy=MERGE),
    Layout("STAR's ReadsPerGene", start=r"N_unmapped(\t\d+){3}\s*N_multi", remedy=MERGE),
    Layout("Salmon's quantification", columns=("tpm", "numreads"), remedy=MERGE),
    Layout("kallisto's abundances", columns=("target id", "est counts"), remedy=MERGE),
    Layout("RSEM's results", columns=("expected count|raw count", "tpm|fpkm|scaled estimate"), remedy=MERGE),
    Layout("StringTie's or Cufflinks' abundances", columns=("cov|coverage", "fpkm"), remedy=MERGE),
    Layout("GDC's miRNA counts", columns=("mirna id", "reads per million mirna mapped"), remedy=MERGE),
    Layout("GDC's gene-level copy number", columns=("min copy number", "max copy number"), remedy=MERGE),
    Layout("GDC's protein array", columns=("peptide target", "protein expression"), remedy=MERGE),
    # Long tables
    Layout("Olink's NPX export", columns=("olink ?id|assay", "npx"), remedy=WIDEN),
    Layout("DIA-NN's main report", columns=("run", "precursor id"), remedy=WIDEN),
    Layout("Spectronaut's report", columns=("r filename", "pg .*"), remedy=WIDEN),
    Layout("MSstats' input", columns=("proteinname", "run", "intensity"), remedy=WIDEN),
    Layout("MaxQuant's evidence", columns=("raw file", "sequence", "intensity"), remedy=WIDEN),
    Layout("a MAF of mutations", columns=("tumor sample barcode", "variant classification"), remedy=WIDEN),
    Layout("a list of copy-number segments", columns=("seg(ment)? mean", "chr.*"), remedy=WIDEN),
    Layout(
        "a list of samples, features and values",
        columns=(
            "(sample|patient|donor|subject) ?(id|name)?",
            "(gene|protein|probe|feature|assay|analyte|variable) ?(id|name|symbol)?",
            "value|counts?|expression|abundance|intensity|tpm|fpkm",
        ),
        remedy=WIDEN,
    ),
    # Features in rows
    Layout(
        "GTEx's GCT of one tissue",
        columns=("id", "name", "description"),
        first_cells={"name": "ENS"},
        features_in_rows=True,
        id="name",
        symbol="description",
        not_data="id",
    ),
    GCT,
    SERIES_MATRIX,
    Layout(
        "MaxQuant's protein groups",
        columns=("(majority )?protein ids|gene names", "(lfq |reporter )?intensity.*"),
        features_in_rows=True,
        id="(majority )?protein ids",
        symbol="gene names",
        quantities=(
            r"LFQ.intensity.(.+)",
            r"Reporter.intensity.corrected.(\d+\D.*)",
            r"Reporter.intensity.corrected.(\d+)",
            r"Intensity.(.+)",
        ),
        decoys={
            "reverse|(potential )?contaminant|only identified by site": r"\+",
            "protein ids": "(REV|CON)__",
        },
        missing={".*intensity.*": 0},
    ),
    Layout(
        "FragPipe's combined proteins",
        columns=("protein id", "combined (total )?spectral count"),
        features_in_rows=True,
        id="protein id",
        symbol="gene",
        quantities=(r"(.+).MaxLFQ.Intensity", r"(.+)(?<!Unique)(?<!Total).Intensity"),
        decoys={"protein": "rev_|contam_"},
        missing={".*intensity": 0},
    ),
    Layout(
        "DIA-NN's protein matrix",
        columns=("protein group", "first protein description"),
        features_in_rows=True,
        id="precursor id|protein group",
        symbol="genes",
        not_data=".*description|protein (ids|names)|n (proteotypic )?sequences|proteotypic|precursor charge",
    ),
    Layout("DESeq2's results", columns=("base ?mean",), features_in_rows=True, not_data=_STATISTICS),
    Layout(
        "limma's results", columns=("aveexpr",), features_in_rows=True, not_data=f"{_STATISTICS}|t|b|ci [lr]"
    ),
    Layout(
        "edgeR's results", columns=("logcpm", "pvalue"), features_in_rows=True, not_data=f"{_STATISTICS}|f|lr"
    ),
    Layout("GISTIC's copy numbers", columns=("gene symbol", "cytoband"), features_in_rows=True),
    Layout(
        "PLINK's transposed allele counts",
        columns=("snp", "counted", "alt"),
        features_in_rows=True,
        id="snp",
        not_data="c m|cm",
    ),
    Layout("featureCounts' table", columns=("geneid", "chr", "strand", "length"), features_in_rows=True),
    Layout(
        "a BED table of phenotypes",
        columns=("chr|chrom|chromosome", "(chrom)?start", "(chrom)?end"),
        features_in_rows=True,
        not_data="chr|chrom|chromosome|(chrom)?(start|end)|gid|group id|score",
    ),
    # Samples in rows
    Layout(
        "PLINK's table of individuals",
        columns=("iid", "fid|sex|phenotype|pheno1"),
        features_in_rows=False,
        id="iid",
        not_data="fid|sid|pat|mat|phenotype|pheno1",
        missing={".*": -9, "sex": 0},
        case_control="phenotype|pheno1",
    ),
    # Rows that count the reads which no gene got
    Layout(
        "HTSeq's summary",
        not_features="(X?__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)",
    ),
    Layout("STAR's summary", not_features="N_(unmapped|multimapping|noFeature|ambiguous)"),
    Layout("featureCounts' summary", not_features=r"Assigned|Unassigned_\w+"),
    Layout("HUMAnN's summary", not_features=r"(UNMAPPED|UNINTEGRATED|UNGROUPED)(\|.*)?"),
)
